#include "routed/routing.hpp"

#include <gmock/gmock.h>
#include <rapidcheck.h>

#include <algorithm>

#include "routed/survey.hpp"

namespace bugle::routed {
namespace {

using testing::ElementsAre;
using testing::FieldsAre;

Routing routing_of(const std::string& component, Membership membership, std::uint32_t width = 4) {
  const mca::Setting wide{std::to_string(width), "test"};
  return {{{"routed", {component, "test"}},
           {"routed_debruijn_degree", wide},
           {"routed_radix_fan_out", wide}},
          std::move(membership)};
}

std::uint32_t any_between(std::uint32_t least, std::uint32_t most) {
  return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange(least, most + 1));
}

// With no dead, some, or nearly all.
Routing any_routing(const std::string& component, std::uint32_t most_daemons) {
  Membership membership{.count = any_between(1, most_daemons)};
  for (auto deaths = any_between(0, 3) * (membership.count - 1) / 2; deaths > 0; --deaths) {
    membership.dead.insert(any_between(1, membership.count - 1));
  }
  return routing_of(component, membership, any_between(2, 9));
}

std::vector<DaemonId> living(const Routing& routing) {
  std::vector<DaemonId> daemons;
  for (DaemonId daemon = 0; daemon < routing.membership().count; ++daemon) {
    if (!routing.membership().dead.contains(daemon)) daemons.push_back(daemon);
  }
  return daemons;
}

// The daemons after `from`. A route that loops is cut short, and so does not end at `to`.
std::vector<DaemonId> route(const Routing& routing, DaemonId from, DaemonId to) {
  std::vector<DaemonId> hops;
  while (from != to && hops.size() < routing.membership().count) {
    hops.push_back(from = routing.next_hop(from, to));
  }
  return hops;
}

// Walks every route and notes each link that it uses.
Survey survey_slowly(const Routing& routing) {
  Survey found{.examined = routing.membership().count};
  std::vector<std::set<DaemonId>> links(routing.membership().count);
  for (const DaemonId from : living(routing)) {
    for (const DaemonId to : living(routing)) {
      const auto hops = route(routing, from, to);
      if (hops.empty()) continue;
      found.max_hops = std::max<std::uint32_t>(found.max_hops, hops.size());
      links[from].insert(hops.front());
      links[hops.front()].insert(from);
    }
  }
  for (const auto& of : links)
    found.max_links = std::max<std::uint32_t>(found.max_links, of.size());
  return found;
}

std::uint32_t digits(std::uint32_t count, std::uint32_t base) {
  return count <= 1 ? 0 : 1 + digits((count + base - 1) / base, base);
}

class EveryShape : public testing::TestWithParam<std::string> {};

INSTANTIATE_TEST_SUITE_P(Routed, EveryShape,
                         testing::Values("debruijn", "radix", "binomial", "direct"),
                         [](const auto& shape) { return shape.param; });

TEST_P(EveryShape, ReachesAllOfTheLivingThroughTheLiving) {
  EXPECT_TRUE(rc::check([] {
    const auto routing = any_routing(GetParam(), 70);
    const auto alive = living(routing);
    const auto is_alive = [&](DaemonId hop) { return std::ranges::binary_search(alive, hop); };
    for (const DaemonId from : alive) {
      for (const DaemonId to : alive) {
        const auto hops = route(routing, from, to);
        RC_ASSERT((hops.empty() ? from : hops.back()) == to);
        RC_ASSERT(std::ranges::all_of(hops, is_alive));
      }
    }
  }));
}

TEST_P(EveryShape, BroadcastsToEachOfTheLivingOnce) {
  EXPECT_TRUE(rc::check([] {
    const auto routing = any_routing(GetParam(), 600);
    std::vector<DaemonId> reached{root_daemon};
    for (std::size_t i = 0; i < reached.size() && i < routing.membership().count; ++i) {
      for (const DaemonId child : routing.children(reached[i])) reached.push_back(child);
    }
    std::ranges::sort(reached);
    RC_ASSERT(reached == living(routing));
  }));
}

TEST_P(EveryShape, KeepsParentsAndChildrenOneHopApart) {
  EXPECT_TRUE(rc::check([] {
    const auto routing = any_routing(GetParam(), 600);
    for (const DaemonId parent : living(routing)) {
      for (const DaemonId child : routing.children(parent)) {
        RC_ASSERT(routing.parent(child) == parent);
        RC_ASSERT(routing.next_hop(child, root_daemon) == parent);
        RC_ASSERT(routing.next_hop(child, parent) == parent);
        RC_ASSERT(routing.next_hop(parent, child) == child);
      }
    }
  }));
}

TEST_P(EveryShape, HasNoLongerRoutesAfterDeaths) {
  EXPECT_TRUE(rc::check([] {
    const auto count = any_between(2, 50);
    const auto whole = routing_of(GetParam(), {.count = count});
    const auto hurt = routing_of(GetParam(), {.count = count, .dead = {any_between(1, count - 1)}});
    RC_ASSERT(survey_slowly(hurt).max_hops <= survey(whole).max_hops);
  }));
}

TEST_P(EveryShape, IsSurveyedAsAWalkOfEveryRouteFindsIt) {
  for (std::uint32_t count = 1; count <= 70; ++count) {
    const auto routing = routing_of(GetParam(), {.count = count});
    const auto walked = survey_slowly(routing);
    EXPECT_THAT(survey(routing), FieldsAre(walked.max_hops, walked.max_links, count));
  }
}

TEST_P(EveryShape, ShowsItsWorstInASample) {
  for (const std::uint32_t count : {257, 1000}) {
    const auto routing = routing_of(GetParam(), {.count = count});
    const auto all = survey(routing);
    EXPECT_THAT(survey(routing, std::uint64_t{16} * count),
                FieldsAre(all.max_hops, all.max_links, testing::Lt(20)));
  }
}

TEST(DeBruijn, KeepsItsBoundsAtEveryCountAndDegree) {
  EXPECT_TRUE(rc::check([] {
    const auto count = any_between(1, 300);
    const auto degree = any_between(2, 17);
    const auto found = survey(routing_of("debruijn", {.count = count}, degree));
    RC_ASSERT(found.max_hops <= digits(count, degree));
    RC_ASSERT(found.max_links <= 2 * degree);
  }));
}

TEST(DeBruijn, IsTheDefaultWithADegreeThatFollowsTheCount) {
  const auto of = [](std::uint32_t count) { return Routing({}, {.count = count}); };
  EXPECT_EQ(of(1).component(), "debruijn");
  EXPECT_THAT(of(7).children(1), ElementsAre(2, 3));
  EXPECT_THAT(of(8).children(1), ElementsAre(4, 5, 6, 7));
  EXPECT_EQ(of(127).children(1).size(), 4);
  EXPECT_EQ(of(128).children(1).size(), 8);
  EXPECT_EQ(of(4095).children(1).size(), 8);
  EXPECT_EQ(of(4096).children(1).size(), 16);
  EXPECT_THAT(survey(of(64)), FieldsAre(3, 8, 64));
}

TEST(DeBruijn, Joins10007DaemonsWithFourHopsAnd32Links) {
  constexpr std::uint32_t count = 10007;
  const Routing routing({}, {.count = count});
  EXPECT_THAT(survey(routing, std::uint64_t{count} * count), FieldsAre(4, 32, count));
}

TEST(DeBruijn, RoutesAmongAMillionDaemons) {
  EXPECT_TRUE(rc::check([] {
    const auto count = any_between(max_hosts / 2, max_hosts);
    const auto degree = any_between(2, 4096);
    const auto routing = routing_of("debruijn", {.count = count}, degree);
    const auto hops = route(routing, any_between(0, count - 1), any_between(0, count - 1));
    RC_ASSERT(hops.size() <= digits(count, degree));
  }));
}

TEST(Routing, GivesOrphansToTheNearestLivingAncestor) {
  const auto routing = routing_of("radix", {.count = 15, .dead = {1, 3}}, 2);
  EXPECT_THAT(routing.children(root_daemon), ElementsAre(2, 4, 7, 8));
  EXPECT_THAT(route(routing, 7, 9), ElementsAre(4, 9));
}

}  // namespace
}  // namespace bugle::routed
