#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <algorithm>
#include <map>
#include <set>

#include "launcher/rmaps/drawing.hpp"
#include "runtime/error.hpp"
#include "tests/launcher/rmaps/plan.hpp"

namespace bugle::rmaps {
namespace {

int any_between(int least, int most) {
  return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange(least, most + 1));
}

std::string any_of(const std::vector<std::string>& choices) { return *rc::gen::elementOf(choices); }

// For three hosts, each with four cores or more.
std::vector<std::string> any_topologies() {
  const std::vector<std::string> all = {small, medium, "3p6n12c1t.xml", "1p2n4c4t.xml",
                                        "2p1n12c2t-interleaved.xml"};
  return {any_of(all), any_of(all), any_of(all)};
}

std::string any_mapping() {
  return " --map-by " + any_of({"slot", "node", "package", "numa:SPAN", "l3cache", "core:SPAN"}) +
         " --rank-by " + any_of({"slot", "node", "fill", "span", "numa"});
}

TEST(Properties, AJobWithinItsSlotsRunsOnCpusOfItsOwn) {
  EXPECT_TRUE(rc::check([] {
    const int slots = any_between(1, 4);
    const int first = any_between(1, 3 * slots - 1);
    const int second = any_between(1, 3 * slots - first);
    const std::string binding = any_of({" --bind-to core", " --bind-to hwthread"});
    const Plan plan(words_of(fmt::format("-H a:{0},b:{0},c:{0}{1}{2} -n {3} true : -n {4}", slots,
                                         any_mapping(), binding, first, second)),
                    any_topologies());
    RC_ASSERT(std::ssize(plan) == first + second);
    std::map<std::string, int> ranks;
    std::set<std::pair<std::string, std::uint32_t>> used;
    for (Rank rank = 0; rank < plan.size(); ++rank) {
      RC_ASSERT(++ranks[plan.host(rank)] <= slots);
      RC_ASSERT(!plan.seat(rank).cpus.empty());
      for (const auto cpu : plan.seat(rank).cpus)
        RC_ASSERT(used.emplace(plan.host(rank), cpu).second);
    }
  }));
}

TEST(Properties, AJobWithNoStatedSlotsAlwaysRuns) {
  EXPECT_TRUE(rc::check([] {
    const int ranks = any_between(1, 100);
    const Plan plan(words_of(fmt::format("-H a,b,c -n {}{}", ranks, any_mapping())),
                    any_topologies());
    RC_ASSERT(std::ssize(plan) == ranks);
    RC_ASSERT(draw(plan.problem(), plan.placement()).starts_with("a: rank"));
  }));
}

TEST(Properties, SharesAreEqualAdjacentAndDisjoint) {
  EXPECT_TRUE(rc::check([] {
    const int packages = any_between(1, 3);
    const int nodes = any_between(1, 3);
    const int cores = any_between(1, 7);
    const int ranks = any_between(1, packages * nodes * cores);
    const Plan plan(words_of(fmt::format("-H a -n {}", ranks)),
                    {fmt::format("pack:{} numa:{} core:{} pu:1", packages, nodes, cores)});
    for (Rank rank = 0; rank < plan.size(); ++rank) {
      const CpuSet& cpus = plan.seat(rank).cpus;
      RC_ASSERT(std::ssize(cpus) == packages * nodes * cores / ranks);
      RC_ASSERT(cpus.back() - cpus.front() + 1 == cpus.size());
      if (rank > 0) RC_ASSERT(plan.seat(rank - 1).cpus.back() < cpus.front());
      if (ranks % (packages * nodes) == 0) RC_ASSERT(cpus.front() / cores == cpus.back() / cores);
    }
  }));
}

TEST(Scale, AMillionRanksNeedOneLayoutAndAShortDrawing) {
  for (const std::string mapping : {"", " --map-by node", " --map-by numa:SPAN", " -ppn 4"}) {
    const Plan plan(words_of("-H n[1-8192]:128 -n 1048576" + mapping),
                    {"pack:2 numa:4 core:16 pu:2"});
    EXPECT_EQ(plan.size(), 1048576);
    EXPECT_EQ(plan.placement().layouts.size(), 1);
    EXPECT_LT(std::ranges::count(draw(plan.problem(), plan.placement()), '\n'), 20) << mapping;
  }
}

}  // namespace
}  // namespace bugle::rmaps
