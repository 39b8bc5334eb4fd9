#include <fmt/core.h>
#include <gmock/gmock.h>

#include <numeric>

#include "daemon/overlay/merger.hpp"
#include "runtime/text/words.hpp"
#include "tests/simulation/cluster.hpp"

namespace bugle::overlay {
namespace {

using namespace std::chrono_literals;
using simulation::boot_trees;
using simulation::Calls;
using testing::ElementsAre;
using testing::FieldsAre;
using testing::IsEmpty;
using testing::Pair;
using Daemons = std::vector<DaemonId>;
using Notes = std::map<DaemonId, std::vector<std::string>>;

Daemons all(std::uint32_t count) {
  Daemons daemons(count);
  std::iota(daemons.begin(), daemons.end(), 0);
  return daemons;
}

// Small trees of a random width. Delays are of the order of the wait for a call, so that all mix.
class Simulation : public simulation::Cluster {
 public:
  Simulation(const std::string& component, std::uint32_t count, Calls calls, std::uint32_t seed)
      : Cluster(settings_for(component, 2 + seed / 3 % 4), count, 1 + seed % 7,
                {.calls = calls, .jitter = 50ms}, seed),
        notes(count) {
    for (const auto daemon : all(count)) {
      (*this)[daemon].on_message = [this, daemon](DaemonId source, const wire::Message& message) {
        notes[daemon][source].push_back(std::get<wire::Note>(message).text);
      };
    }
  }

  void settle() { EXPECT_TRUE(run(200'000)) << "the traffic never ends"; }

  std::vector<Notes> notes;  // by daemon, and then by source

 private:
  static mca::Settings settings_for(const std::string& component, std::uint32_t width) {
    const mca::Setting setting{std::to_string(width), "test"};
    return {{"routed", {component, "test"}},
            {"routed_debruijn_degree", setting},
            {"routed_radix_fan_out", setting}};
  }
};

TEST(BootTree, StartsEveryDaemonOnceWithinTheFanOut) {
  for (const std::uint32_t fan_out : {1, 2, 3, 7, 64}) {
    for (std::uint32_t count = 1; count <= 130; ++count) {
      Daemons started;
      for (const auto& tree : boot_trees(count, fan_out)) {
        started.push_back(tree.self());
        ASSERT_LE(tree.branches().size(), fan_out);
      }
      ASSERT_EQ(started, all(count)) << "with a fan-out of " << fan_out;
    }
  }
}

TEST(BootTree, StartsAllAtOnceUpToTheFanOutAndSharesEvenlyBeyond) {
  EXPECT_THAT(BootTree(0, 0, 3, 3).branches(),
              ElementsAre(FieldsAre(1, 1), FieldsAre(2, 1), FieldsAre(3, 1)));
  EXPECT_THAT(BootTree(10, 0, 8, 3).branches(),
              ElementsAre(FieldsAre(11, 3), FieldsAre(14, 3), FieldsAre(17, 2)));
}

bool leads_along_its_links(const std::vector<BootTree>& trees, DaemonId from, DaemonId to) {
  for (std::size_t hops = 0; from != to && hops < trees.size(); ++hops) {
    const auto next = trees[from].next_hop(to);
    if (trees[from].starter() != next && trees.at(next).starter() != from) return false;
    from = next;
  }
  return from == to;
}

TEST(BootTree, LeadsFromEveryDaemonToEveryOther) {
  for (const std::uint32_t fan_out : {1, 2, 3, 7, 64}) {
    for (const std::uint32_t count : {2, 3, 8, 9, 41}) {
      const auto trees = boot_trees(count, fan_out);
      for (std::uint32_t pair = 0; pair < count * count; ++pair) {
        ASSERT_TRUE(leads_along_its_links(trees, pair / count, pair % count))
            << pair / count << " to " << pair % count << " of " << count << " by " << fan_out;
      }
    }
  }
}

TEST(Participants, AreRangesWhateverTheOrderAndRepeats) {
  EXPECT_THAT(as_participants({7, 2, 1, 2, 3, 9, 7, 10}),
              ElementsAre(FieldsAre(1, 3), FieldsAre(7, 1), FieldsAre(9, 2)));
}

// One allgather, to which each participant contributes its own number.
class Round {
 public:
  Round(Simulation& world, std::string name, Daemons daemons)
      : world_(world), name_(std::move(name)), daemons_(std::move(daemons)), absent_(daemons_) {}

  std::size_t absent() const { return absent_.size(); }

  void enter_one() {
    EXPECT_THAT(results_, IsEmpty()) << "released before all had entered";
    std::swap(absent_[world_.below(absent_.size())], absent_.back());
    const auto daemon = absent_.back();
    absent_.pop_back();
    world_[daemon].allgather.contribute(name_, as_participants(daemons_), word_of(daemon) + ' ',
                                        [=, this](const auto& bytes) {
                                          const auto words = text::split(bytes, " ");
                                          results_[daemon].emplace_back(words.begin(), words.end());
                                        });
  }

  void expect_all_to_have_all_once() {
    std::multiset<std::string> words;
    for (const auto daemon : daemons_) words.insert(word_of(daemon));
    for (const auto daemon : daemons_) {
      ASSERT_THAT(results_[daemon], ElementsAre(words)) << "at daemon " << daemon;
    }
  }

 private:
  std::string word_of(DaemonId daemon) const { return fmt::format("{}/{}", name_, daemon); }

  Simulation& world_;
  std::string name_;
  Daemons daemons_;
  Daemons absent_;
  std::map<DaemonId, std::vector<std::multiset<std::string>>> results_;
};

// Nothing else is ever said, so each relay meets a gather before it has any news of a job.
void gather_at_once(Simulation& world, const std::vector<Daemons>& groups) {
  std::deque<Round> rounds;
  std::size_t absent = 0;
  for (const auto& group : groups) {
    absent += rounds.emplace_back(world, std::to_string(rounds.size()), group).absent();
  }
  while (absent > 0) {
    auto& round = rounds[world.below(rounds.size())];
    if (round.absent() == 0) continue;
    round.enter_one();
    --absent;
    world.run(world.below(4) == 0 ? 1000 : world.below(5));
  }
  world.settle();
  for (auto& round : rounds) round.expect_all_to_have_all_once();
}

Daemons some_of(Simulation& world, std::uint32_t most) {
  std::set<DaemonId> daemons;
  while (most-- > 0) daemons.insert(world.below(world.size()));
  return {daemons.begin(), daemons.end()};
}

class Overlay : public testing::TestWithParam<std::string> {
 protected:
  // With every small count of daemons and some larger, and everything that can become of a call.
  static void in_every_world(const std::function<void(Simulation&)>& check) {
    std::uint32_t seed = 0;
    for (std::uint32_t count = 1; count < 70; count += count < 18 ? 1 : 16) {
      for (const auto calls : {Calls::succeed, Calls::fail, Calls::succeed_late, Calls::vary}) {
        SCOPED_TRACE(fmt::format("{} daemons, calls of kind {}", count, static_cast<int>(calls)));
        Simulation world(GetParam(), count, calls, ++seed);
        check(world);
        if (HasFailure()) return;
      }
    }
  }
};

INSTANTIATE_TEST_SUITE_P(Routed, Overlay,
                         testing::Values("debruijn", "radix", "binomial", "direct"),
                         [](const auto& shape) { return shape.param; });

TEST_P(Overlay, BroadcastsToEachOnceAndInOrder) {
  in_every_world([](Simulation& world) {
    for (const auto* text : {"a", "b", "c"}) {
      world[root_daemon].router.broadcast(wire::Note{0, text});
      world.run(world.below(world.size()));
    }
    world.settle();
    for (const auto daemon : all(world.size())) {
      ASSERT_EQ(world.notes[daemon], (Notes{{root_daemon, {"a", "b", "c"}}})) << "at " << daemon;
    }
  });
}

TEST_P(Overlay, KeepsEachSendersOrderWhileTunnelsGiveWayToLinks) {
  in_every_world([](Simulation& world) {
    const auto talkers = some_of(world, 4);
    std::vector<Notes> expected(world.size());
    for (int number = 0; number < 60; ++number) {
      const auto from = talkers[world.below(talkers.size())];
      const auto to = talkers[world.below(talkers.size())];
      expected[to][from].push_back(std::to_string(number));
      world[from].router.send(to, wire::Note{0, std::to_string(number)});
      world.run(world.below(4));
    }
    world.settle();
    for (const auto daemon : all(world.size())) ASSERT_EQ(world.notes[daemon], expected[daemon]);
  });
}

TEST_P(Overlay, DialsOnlyTheHopsOfARouteInUseAndOnlyOnce) {
  in_every_world([](Simulation& world) {
    const auto from = world.below(world.size());
    const auto to = world.below(world.size());
    for (const auto* text : {"a", "b"}) world[from].router.send(to, wire::Note{0, text});
    world.settle();
    std::vector<Daemons> expected(world.size());
    for (auto at = from; at != to; at = expected[at].back()) {
      expected[at] = {world[at].router.routing().next_hop(at, to)};
    }
    for (const auto daemon : all(world.size())) ASSERT_EQ(world[daemon].dialled, expected[daemon]);
  });
}

TEST_P(Overlay, GathersFromAll) {
  in_every_world([](Simulation& world) { gather_at_once(world, {all(world.size())}); });
}

TEST_P(Overlay, GathersThroughIdleDaemonsThatHaveHeardOfNoJob) {
  in_every_world([](Simulation& world) { gather_at_once(world, {some_of(world, 3)}); });
}

TEST_P(Overlay, KeepsSimultaneousGathersApart) {
  in_every_world([](Simulation& world) {
    const auto twice = some_of(world, 5);
    gather_at_once(world, {twice, twice, some_of(world, 1), some_of(world, 12)});
  });
}

TEST_P(Overlay, ReportsToAStarterWithNoCall) {
  Simulation world(GetParam(), 12, Calls::fail, 1);
  const auto starter = world[11].router.boot_tree().starter();
  world[11].router.tell_on_boot_link(starter, wire::Note{0, "up"});
  world.settle();
  EXPECT_THAT(world.notes[starter], ElementsAre(Pair(11, ElementsAre("up"))));
  EXPECT_THAT(world[11].dialled, IsEmpty());
}

// Daemon 1 of a binary tree of eight, whose routed subtree is all but the root.
class Merging : public testing::Test {
 protected:
  Merging() {
    world[root_daemon].on_message = [this](DaemonId, const wire::Message& message) {
      auto& sources = sent.emplace_back();
      for (const auto& report : std::get<wire::Reports>(message).reports) {
        sources.push_back(report.source);
      }
    };
    merger.expect(1, {{2, 3}});
  }

  void hear(DaemonId source, const wire::Routine& news, JobId job = 1) {
    merger.add({job, {{source, news}}});
    world.run(100);
  }

  void ring() {
    merger.on_alarm();
    world.run(100);
  }

  simulation::Cluster world{{{"routed_debruijn_degree", {"2", "test"}}}, 8, 3, {}, 1};
  std::vector<Daemons> sent;
  std::vector<std::chrono::milliseconds> alarms;
  Merger merger{world[1].router, [this](auto delay) { alarms.push_back(delay); }, nullptr};
};

TEST_F(Merging, SendsAllTogetherAsSoonAsTheLastHostReports) {
  for (const auto host : {4, 2, 3}) hear(host, wire::HostFinished{});
  EXPECT_EQ(sent, (std::vector<Daemons>{{4, 2, 3}}));
}

TEST_F(Merging, WaitsForAStragglerOnlyUntilAnAlarmThatIsNeverPutOff) {
  for (const auto host : {4, 2}) hear(host, wire::HostFinished{});
  EXPECT_THAT(alarms, ElementsAre(Merger::usual_hold));
  ring();
  hear(3, wire::HostFinished{});
  EXPECT_EQ(sent, (std::vector<Daemons>{{4, 2}, {3}}));
}

TEST_F(Merging, HurriesAJobThatIsBeingEnded) {
  hear(2, wire::HostFinished{});
  merger.hurry(1);
  EXPECT_THAT(alarms, ElementsAre(Merger::usual_hold, Merger::hurried_hold));
}

TEST_F(Merging, NeverHoldsTheFirstToJoinOrToStayAway) {
  hear(2, wire::RankJoined{});
  hear(3, wire::RankJoined{});
  hear(4, wire::RankAbsent{});
  EXPECT_EQ(sent, (std::vector<Daemons>{{2}, {3, 4}}));
}

TEST_F(Merging, KeepsJobsApartAndPassesOnThoseItDoesNotExpect) {
  merger.expect(2, {{5, 1}, {7, 1}});
  hear(2, wire::HostFinished{});
  for (const auto host : {5, 7}) hear(host, wire::HostFinished{}, 2);
  hear(6, wire::HostStarted{}, 3);
  EXPECT_EQ(sent, (std::vector<Daemons>{{5, 7}, {6}}));
}

TEST_F(Merging, SaysItsOwnHelloAtOnceAndItsBranchesTogether) {
  for (const auto host : {1, 3, 2}) hear(host, wire::Hello{}, 0);
  EXPECT_EQ(sent, (std::vector<Daemons>{{1}, {3, 2}}));
}

}  // namespace
}  // namespace bugle::overlay
