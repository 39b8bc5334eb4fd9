#include <gmock/gmock.h>

#include <random>

#include "launcher/head/names.hpp"
#include "launcher/head/slots.hpp"
#include "launcher/inquest.hpp"
#include "launcher/roll_call.hpp"

namespace bugle::head {
namespace {

using testing::ElementsAre;
using testing::FieldsAre;
using testing::IsEmpty;
using testing::SizeIs;
using Shape = wire::SlotsWanted::Shape;
using Numbers = std::vector<std::uint32_t>;

// Hosts 1 to 3, of four slots each.
class Scheduling : public testing::Test {
 protected:
  Scheduling() {
    for (const DaemonId daemon : {1, 2, 3}) slots.add_host(daemon, 4);
  }

  Slots::Decisions ask(Shape shape, const Numbers& parts, const Numbers& hosts = {1, 2, 3},
                       bool may_wait = true) {
    return slots.request(++clients,
                         {0, shape, hosts, Numbers(hosts.size(), 4), parts, 1, may_wait});
  }

  static std::vector<wire::Grant> grants(const Slots::Decisions& decisions) {
    return decisions.at(0).answer.grants;
  }

  Slots slots;
  ClientId clients = 0;
};

TEST_F(Scheduling, FillsHostAfterHostAroundWhatIsTaken) {
  ask(Shape::together, {3});
  EXPECT_THAT(grants(ask(Shape::together, {3})),
              ElementsAre(FieldsAre(1, ElementsAre(3)), FieldsAre(2, ElementsAre(0, 1))));
}

TEST_F(Scheduling, KeepsPartsApartOnTheLeastBusyHosts) {
  ask(Shape::fixed, {1}, {1});
  EXPECT_THAT(grants(ask(Shape::apart, {1, 4})),
              ElementsAre(FieldsAre(3, SizeIs(1)), FieldsAre(2, SizeIs(4))));
}

TEST_F(Scheduling, LetsNoSmallJobPassAWaitingOneOnItsHosts) {
  ask(Shape::fixed, {1}, {1});
  EXPECT_THAT(ask(Shape::fixed, {4, 4}, {1, 2}), IsEmpty());
  EXPECT_THAT(ask(Shape::fixed, {1}, {2}), IsEmpty());
  EXPECT_THAT(grants(ask(Shape::together, {1})), ElementsAre(FieldsAre(3, SizeIs(1))));
  EXPECT_THAT(slots.release(1), ElementsAre(testing::Field(&Slots::Decision::client, 2)));
}

TEST_F(Scheduling, ServesTheNextWhenAWaitingClientLeaves) {
  ask(Shape::together, {1});
  ask(Shape::together, {12});
  ask(Shape::together, {1});
  EXPECT_THAT(slots.withdraw(2), ElementsAre(testing::Field(&Slots::Decision::client, 3)));
}

TEST_F(Scheduling, RefusesAWaitingJobThatNoLongerFits) {
  ask(Shape::together, {1});
  ask(Shape::together, {12});
  EXPECT_EQ(slots.remove_host(3).at(0).answer.job, 0);
}

TEST_F(Scheduling, AnswersASpawnAtOnce) {
  ask(Shape::together, {12});
  const auto answer = ask(Shape::together, {1}, {1, 2, 3}, false).at(0).answer;
  EXPECT_THAT(answer, FieldsAre(0, 2, IsEmpty()));
}

TEST_F(Scheduling, NeverGivesASlotTwiceAndServesEverybody) {
  std::mt19937 random(1);  // NOLINT(cert-msc32-c,cert-msc51-cpp): the same run every time
  std::map<std::pair<DaemonId, std::uint32_t>, JobId> owners;
  std::size_t served = 0;
  const auto take = [&](const Slots::Decisions& decisions) {
    for (const auto& decision : decisions) {
      ++served;
      for (const auto& [daemon, some] : decision.answer.grants) {
        for (const auto slot : some)
          EXPECT_TRUE(owners.emplace(std::pair(daemon, slot), decision.answer.job).second);
      }
    }
  };
  const auto upto = [&](std::uint32_t most) {
    return static_cast<std::uint32_t>(random() % most + 1);
  };
  while (clients < 1000 || !owners.empty()) {
    if (clients < 1000 && upto(2) == 1) {
      take(upto(2) == 1 ? ask(Shape::together, {upto(12)}) : ask(Shape::apart, {upto(4), upto(4)}));
    } else if (!owners.empty()) {
      const auto job = std::next(owners.begin(), upto(owners.size()) - 1)->second;
      std::erase_if(owners, [&](const auto& entry) { return entry.second == job; });
      take(slots.release(job));
    }
  }
  EXPECT_EQ(served, clients);
}

class Naming : public testing::Test {
 protected:
  template <class Question>
  void ask(const std::string& job, const Question& question) {
    names.on({job, 0}, question, [this](const wire::Answer& answer) {
      heard.push_back(answer.names.empty() ? verdicts.at(static_cast<std::size_t>(answer.verdict))
                                           : answer.names.front().value);
      loop.stop();
    });
  }

  std::vector<std::string> verdicts{"done", "failed", "not found", "taken", "timed out"};
  os::Loop loop;
  Names names{loop};
  std::vector<std::string> heard;
};

TEST_F(Naming, KeepsANameForItsPublisherAlone) {
  ask("a", wire::Publish{{{"key", "port"}}});
  ask("b", wire::Publish{{{"key", "other"}}});
  ask("b", wire::Unpublish{{"key"}});
  ask("b", wire::Lookup{{"key"}});
  names.forget("a");
  ask("b", wire::Lookup{{"key"}});
  EXPECT_THAT(heard, ElementsAre("done", "taken", "not found", "port", "not found"));
}

TEST_F(Naming, GivesEachWaitingReaderOneValueInTurn) {
  ask("gone", wire::Lookup{{"key"}, 0});
  ask("b", wire::Lookup{{"key"}, 0});
  names.forget("gone");
  ask("a", wire::Publish{{{"key", "first"}, {"key", "second"}}, true});
  ask("b", wire::Lookup{{"key"}});
  ask("b", wire::Lookup{{"key"}, 1});
  loop.run();
  EXPECT_THAT(heard, ElementsAre("done", "first", "second", "timed out"));
}

TEST_F(Naming, RefusesPastItsLimit) {
  ask("a", wire::Publish{std::vector<wire::Name>(max_name_bytes / 256 + 1), true});
  EXPECT_THAT(heard, ElementsAre("failed"));
}

TEST(Inquest, NamesWhoIsAwaitedAndMergesStacks) {
  launcher::Inquest inquest({"a", "b", "c"}, {{1, {0, 1, 2}}});
  inquest.on(0, {1, {}, {1}, {0}, {{"wait ()\nmain ()", {0}}}});
  inquest.on(1, {1, {3}, {}, {2}, {{"wait ()\nmain ()", {2}}}});
  EXPECT_FALSE(inquest.is_complete());
  EXPECT_EQ(inquest.running(), "0-1 on a, 2-3 on b");
  EXPECT_EQ(inquest.findings(),
            "; not joined: 3 on b; not reached the fence: 1 on a; no answer from: c\n"
            "  stack of 0 on a, 2 on b:\n    wait ()\n    main ()");
}

TEST(RollCall, TakesAnAddressForSharedOnlyBetweenTwoHosts) {
  launcher::RollCall roll_call(ras::Allocation{.hosts = {{"same", ""}, {"other", ""}}});
  roll_call.record({0, {{"10.0.0.1", "172.17.0.1"}}});
  roll_call.record({1, {{"10.0.0.1", "172.17.0.1"}}});
  EXPECT_THAT(roll_call.shared_addresses(), IsEmpty());
  roll_call.record({2, {{"10.0.0.2", "172.17.0.1"}}});
  EXPECT_THAT(roll_call.shared_addresses(), ElementsAre("172.17.0.1"));
}

}  // namespace
}  // namespace bugle::head
