#include <gmock/gmock.h>
#include <rapidcheck.h>

#include <set>

#include "fabric/engines/engine.hpp"
#include "fabric/engines/levels.hpp"
#include "fabric/engines/turn_set.hpp"
#include "fabric/verify.hpp"
#include "tests/fabric/sketch.hpp"

namespace bugle::fabric {
namespace {

std::uint32_t below(std::size_t end) {
  return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange(0U, static_cast<std::uint32_t>(end)));
}

// Unplugs cables at random, but none that would split the fabric.
Fabric damaged(Sketch sketch) {
  auto& cables = sketch.cables();
  for (auto left = below(cables.size() / 2 + 1); left > 0; --left) {
    std::swap(cables[below(cables.size())], cables.back());
    const Cable pulled = cables.back();
    cables.pop_back();
    if (distances_from(sketch.build(), pulled.one)[pulled.other] == none) cables.push_back(pulled);
  }
  return sketch.build();
}

// With parallel cables, loopbacks, LMC, and switches without hosts.
Fabric any_graph() {
  Sketch sketch;
  const auto size = 1 + below(40);
  sketch.add_switch(1);
  for (SwitchId id = 1; id < size; ++id)
    sketch.connect(sketch.add_switch(below(3), below(2)), below(id));
  for (auto left = below(3UL * size); left > 0; --left) sketch.connect(below(size), below(size));
  return sketch.build();
}

// Sparse and with long rings, which is where searches run into impasses.
Fabric any_torus() {
  Sketch sketch;
  const auto width = 3 + below(8), size = width * (3 + below(8));
  for (SwitchId id = 0; id < size; ++id) sketch.add_switch(1);
  for (SwitchId id = 0; id < size; ++id) {
    sketch.connect(id, id / width * width + (id + 1) % width);
    sketch.connect(id, (id + width) % size);
  }
  return damaged(sketch);
}

struct Stage {
  std::uint32_t children, parents, cables = 1;
};

// Adds a fat tree with a level above the leaves for each stage, and returns its roots.
std::vector<SwitchId> add_tree(Sketch& sketch, std::span<const Stage> stages,
                               const std::function<std::uint32_t(bool is_leaf)>& hosts) {
  if (stages.empty()) return {sketch.add_switch(hosts(true))};
  const auto [children, parents, cables] = stages.back();
  std::vector<SwitchId> roots;
  for (std::uint32_t child = 0; child < children; ++child) {
    const auto tops = add_tree(sketch, stages.first(stages.size() - 1), hosts);
    while (roots.size() < tops.size() * parents) roots.push_back(sketch.add_switch(hosts(false)));
    for (std::size_t cable = 0; cable < roots.size() * cables; ++cable) {
      sketch.connect(tops[cable / cables / parents], roots[cable / cables]);
    }
  }
  return roots;
}

std::vector<Stage> any_stages() {
  std::vector<Stage> stages(1 + below(3));
  for (Stage& stage : stages) stage = {2 + below(2), 1 + below(3), 1 + below(2)};
  return stages;
}

// With uneven and empty leaves, and hosts above them.
Fabric any_tree() {
  Sketch sketch;
  bool is_first = true;
  add_tree(sketch, any_stages(), [&](bool is_leaf) {
    return std::exchange(is_first, false) ? 6 : is_leaf ? below(7) : below(8) / 7;
  });
  return damaged(sketch);
}

// The lanes are free of loops however the destinations are split.
std::vector<Lane> deal(const Fabric& fabric, std::uint32_t parts) {
  std::vector<Lane> lanes;
  for (const SwitchId id : fabric.switch_ids()) lanes.push_back(id / 3 % parts);
  return lanes;
}

Routes route(const Fabric& fabric, const char* engine,
             const std::map<std::string, std::uint32_t>& parameters = {}) {
  mca::Settings settings{{"fabric", {engine, "test"}}};
  for (const auto& [name, value] : parameters) {
    settings[fmt::format("fabric_{}_{}", engine, name)] = {std::to_string(value), "test"};
  }
  return framework.select(settings, {&fabric, &deal}).module->route(no_progress);
}

Verdict judge(const Fabric& fabric, const Routes& routes) {
  return verify(fabric, routes.tables, routes.lanes);
}

// Channel dependencies, found the slow and obvious way.
struct Waits {
  bool leads(ChannelId from, ChannelId to) const {
    std::set<ChannelId> seen{from};
    for (std::vector<ChannelId> left{from}; !left.empty();) {
      const auto [first, last] = edges.equal_range(left.back());
      left.pop_back();
      for (auto edge = first; edge != last; ++edge) {
        if (seen.insert(edge->second).second) left.push_back(edge->second);
      }
    }
    return seen.contains(to);
  }

  std::multimap<ChannelId, ChannelId> edges;
};

TEST(TurnSet, RefusesExactlyTheTurnsThatCloseACycle) {
  EXPECT_TRUE(rc::check([] {
    const Fabric fabric = any_graph();
    RC_PRE(!fabric.channels().empty());
    const TurnIndex index(fabric);
    auto turns =
        TurnSet::escape_paths(fabric, index, {fabric, 0, find_levels(fabric).of_switch}, {});
    Waits waits;
    for (int left = 150; left > 0; --left) {
      const ChannelId in = below(fabric.channels().size());
      const SwitchId at = fabric.channels()[in].to;
      const ChannelId out = fabric.first_channel(at) + below(fabric.degree(at));
      const bool closes = waits.leads(out, in);
      RC_ASSERT(turns.admit(in, out) == !closes);
      if (!closes) waits.edges.emplace(in, out);
    }
  }));
}

TEST(Nue, ConnectsAnyFabricWithoutALoop) {
  for (const auto make : {any_graph, any_torus, any_tree}) {
    EXPECT_TRUE(rc::check([&] {
      const Fabric fabric = make();
      const auto lanes = below(2) == 0 ? 1 : 1 + below(max_lanes);
      const Verdict verdict =
          judge(fabric, route(fabric, "nue", {{"vls", lanes}, {"searches", 1 + below(150)}}));
      RC_ASSERT(verdict.passes(true));
      RC_ASSERT(verdict.lanes <= lanes);
    }));
  }
}

TEST(Nue, MayLeaveSwitchesOutOfItsPromise) {
  const Fabric fabric = ring(7);
  const Verdict verdict = judge(fabric, route(fabric, "nue", {{"include_switches", 0}}));
  EXPECT_TRUE(verdict.passes(false));
  EXPECT_EQ(verdict.all.unreachable_pairs, 0);
  EXPECT_EQ(verdict.all.credit_loops.size(), 1);
}

TEST(Ftree, ConnectsAnyDamagedTreeWithoutALoop) {
  EXPECT_TRUE(rc::check([] {
    const Fabric fabric = any_tree();
    RC_PRE(find_levels(fabric).is_tree());
    RC_ASSERT(judge(fabric, route(fabric, "ftree", {{"connect_roots", 1}})).passes(true));
    const Verdict verdict = judge(fabric, route(fabric, "ftree"));
    RC_ASSERT(verdict.passes(false));
    RC_ASSERT(verdict.all.credit_loops.empty());
  }));
}

TEST(Ftree, LoadsAnIntactTreeEvenly) {
  EXPECT_TRUE(rc::check([] {
    const auto stages = any_stages();
    // A leaf has a host for each path from it to a root.
    std::uint32_t each = 1;
    for (const Stage& stage : stages) each *= stage.parents * stage.cables;
    RC_PRE(each <= 36U);
    Sketch sketch;
    add_tree(sketch, stages, [&](bool is_leaf) { return is_leaf ? each : 0; });
    const Fabric fabric = sketch.build();
    const auto levels = find_levels(fabric).of_switch;
    const auto loads = judge(fabric, route(fabric, "ftree")).loads;
    std::map<std::uint32_t, std::uint64_t> by_stage;
    for (ChannelId id = 0; id < loads.size(); ++id) {
      const auto stage = levels[fabric.channels()[id].from] + levels[fabric.channels()[id].to];
      RC_ASSERT(by_stage.emplace(stage, loads[id]).first->second == loads[id]);
    }
    RC_ASSERT(by_stage.size() == stages.size());
  }));
}

TEST(Ftree, TellsRootsWithAHostFromLeavesWithFew) {
  Sketch sketch;
  std::uint32_t leaves = 0;
  add_tree(sketch, {{{2, 2}, {3, 2}}},
           [&](bool is_leaf) { return is_leaf && ++leaves != 2 ? 8 : 1; });
  const auto levels = find_levels(sketch.build()).of_switch;
  EXPECT_EQ(std::ranges::count(levels, 0), 6);
  EXPECT_EQ(std::ranges::count(levels, 2), 4);
}

TEST(Ftree, SaysWhyItDoesNotApply) {
  EXPECT_THAT(find_levels(ring(5)).objection, testing::HasSubstr("ring of odd length"));
  EXPECT_THAT(find_levels(ring(12)).objection, testing::HasSubstr("6 of its 12 hosts"));
  EXPECT_THROW(route(ring(5), "ftree"), Error);
}

// Every packet goes the same way round.
Tables clockwise(const Fabric& fabric) {
  Tables tables(fabric);
  for (std::size_t index = 0; index < fabric.destinations().size(); ++index) {
    for (const Channel& channel : fabric.channels()) {
      if (channel.to == (channel.from + 1) % fabric.size())
        tables.toward(index)[channel.from] = channel.port;
    }
    tables.toward(index)[fabric.destinations()[index].at] = fabric.destinations()[index].port;
  }
  return tables;
}

TEST(Verify, FindsACreditLoopOnItsLane) {
  const Fabric fabric = ring(4);
  LaneMap lanes(fabric);
  std::ranges::fill(lanes.by_destination, 3);
  const Verdict verdict = verify(fabric, clockwise(fabric), lanes);
  EXPECT_FALSE(verdict.passes(false));
  EXPECT_THAT(verdict.routes_by_hops, testing::ElementsAre(0, 4, 4, 4));
  EXPECT_EQ(verdict.max_load(), 6);
  const auto& [lane, cycle] = verdict.hosts.credit_loops.at(0);
  EXPECT_EQ(lane, 3);
  ASSERT_EQ(cycle.size(), 4);
  for (std::size_t step = 0; step < 4; ++step) {
    EXPECT_EQ(fabric.channels()[cycle[step]].to, fabric.channels()[cycle[(step + 1) % 4]].from);
  }
}

TEST(Verify, KeepsLanesApartBySourceToo) {
  const Fabric fabric = ring(3);
  const auto passes = [&](const char* map) {
    return verify(fabric, clockwise(fabric), parse_lane_map(fabric, {"map", map})).passes(false);
  };
  EXPECT_FALSE(passes(""));
  EXPECT_TRUE(passes("1000 1"));
  EXPECT_TRUE(passes("1000 1 1004"));   // the route of two hops
  EXPECT_FALSE(passes("1000 1 1008"));  // the route of one
}

TEST(Verify, CatchesAnyEntryThatIsDroppedOrTurnedRound) {
  EXPECT_TRUE(rc::check([] {
    const Fabric fabric = any_graph();
    Routes routes = route(fabric, "nue", {{"searches", 1}});
    const auto index = below(fabric.destinations().size());
    const auto ports = routes.tables.toward(index);
    const SwitchId victim = below(fabric.size());
    const auto taken = std::exchange(ports[victim], no_route);
    RC_ASSERT(judge(fabric, routes).all.unreachable_pairs > 0U);
    ports[victim] = taken;
    for (const ChannelId id : fabric.channels_from(victim)) {
      const Channel& channel = fabric.channels()[id];
      if (channel.port != taken) continue;
      ports[channel.to] = fabric.channels()[channel.reverse].port;
      RC_ASSERT(judge(fabric, routes).looping_lids == 1U);
    }
  }));
}

}  // namespace
}  // namespace bugle::fabric
