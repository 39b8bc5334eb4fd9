#include "runtime/mca/framework.hpp"

#include "tests/text/fixtures.hpp"

namespace bugle::mca {
namespace {

using tests::refuses;

struct Trip {
  int miles = 1;
};

extern const Framework<int, Trip> framework;

Offer<int> walk(const Settings&, const Trip& trip) {
  if (trip.miles > 5) return Unavailable{"too far"};
  return std::make_unique<int>(trip.miles * 20);
}
Offer<int> drive(const Settings&, const Trip& trip) { return std::make_unique<int>(trip.miles); }
Offer<int> fly(const Settings&, const Trip&) { return Unavailable{"no airport"}; }

const Component walking{framework, "walk", 50, "On foot.", &walk};
const Component driving{framework, "drive", 10, "By car.", &drive};
const Component flying{framework, "fly", 90, "By air.", &fly};

// After its components, as it may be when they are in other files.
const Framework<int, Trip> framework{"travel", "Gets there."};

std::string winner(const std::string& name, const std::string& value, Trip trip = {}) {
  return framework.select({{name, {value, "here"}}}, trip).name;
}

TEST(Framework, SelectsTheHighestPriorityThatCanRun) {
  const auto near = framework.select({}, {2});
  EXPECT_EQ(near.name, "walk");
  EXPECT_EQ(*near.module, 40);
  EXPECT_EQ(framework.select({}, {6}).name, "drive");
}

TEST(Framework, HasAPriorityParameterForEachComponent) {
  EXPECT_EQ(winner("travel_drive_priority", "51"), "drive");
  EXPECT_EQ(winner("travel_walk_priority", "-1"), "drive");
  EXPECT_EQ(winner("travel_walk_priority", "10"), "drive") << "equals go by name";
  EXPECT_THAT([] { winner("travel_walk_priority", "high"); }, refuses("here: bad value \"high\""));
}

TEST(Framework, AllowsAndExcludes) {
  EXPECT_EQ(winner("travel", ""), "walk");
  EXPECT_EQ(winner("travel", "Drive"), "drive");
  EXPECT_EQ(winner("travel", "drive, walk"), "walk");
  EXPECT_EQ(winner("travel", "^fly,walk"), "drive");
  EXPECT_EQ(winner("travel", "^fly,^walk"), "drive");
}

TEST(Framework, RefusesMixedListsAndMissingComponents) {
  EXPECT_THAT([] { winner("travel", "walk,^fly"); }, refuses("cannot both allow and exclude"));
  EXPECT_THAT([] { winner("travel", "wlak"); }, refuses("\"wlak\"; did you mean walk?"));
  EXPECT_THAT([] { winner("travel", "^driv"); }, refuses("did you mean drive?"));
}

TEST(Framework, GivesEveryReasonWhenNoneCanRun) {
  EXPECT_THAT([] { winner("travel", "^drive", {9}); },
              refuses("fly: no airport; walk: too far; drive: left out by travel = ^drive (here)"));
}

TEST(Framework, CanBeProbedWithoutItsTypes) {
  const auto ranked = candidates("travel", {});
  ASSERT_EQ(ranked.size(), 3);
  EXPECT_THAT(ranked[0].component->probe({}), testing::Optional(testing::FieldsAre("no airport")));
  EXPECT_FALSE(ranked[1].component->probe({}));
}

}  // namespace
}  // namespace bugle::mca
