#include "transport/hfi/choice.hpp"

#include <gmock/gmock.h>
#include <rapidcheck.h>

#include <algorithm>
#include <map>
#include <numeric>

#include "transport/hfi/inventory.hpp"
#include "transport/hfi/own_units.hpp"

namespace bugle::hfi {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Pair;
using testing::ThrowsMessage;

constexpr std::uint32_t cpus_per_node = 8;
constexpr std::uint32_t all_free = 16;

Unit unit_on(std::uint32_t node, UnitId id, std::uint32_t free = all_free) {
  CpuSet near(cpus_per_node);
  std::iota(near.begin(), near.end(), node * cpus_per_node);
  return {id, all_free, free, node, near, {{1, "LinkUp", "ACTIVE", 0x10 + id}}};
}

Unit down(Unit unit) {
  unit.ports.front().physical_state = "Polling";
  return unit;
}

Units two_on_each_node() { return {unit_on(0, 0), unit_on(0, 1), unit_on(1, 2), unit_on(1, 3)}; }

std::vector<CpuSet> on_node(std::uint32_t node, std::size_t ranks) {
  return {ranks, CpuSet{node * cpus_per_node}};
}

std::vector<CpuSet> unbound(std::size_t ranks) { return std::vector<CpuSet>(ranks); }

Request under(Policy policy, std::uint8_t key = 0) { return {.policy = policy, .key = {key}}; }

UnitOrder firsts(const std::vector<UnitOrder>& orders) {
  UnitOrder units;
  for (const auto& order : orders) units.push_back(order.front());
  return units;
}

std::map<UnitId, std::uint32_t> loads(const std::vector<UnitOrder>& orders) {
  std::map<UnitId, std::uint32_t> ranks;
  for (const auto& order : orders) ++ranks[order.front()];
  return ranks;
}

void expect_refusal(const Units& units, std::size_t ranks, const Request& request,
                    const std::string& message) {
  EXPECT_THAT([&] { choose(units, unbound(ranks), request); },
              ThrowsMessage<Error>(HasSubstr(message)));
}

std::uint32_t any_below(std::uint32_t end) {
  return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange(0U, end));
}

// A host with room for its ranks, at least if they share. Node 3 has no units.
struct AnyHost {
  explicit AnyHost(std::uint32_t ranks_per_context) {
    for (UnitId id = 0, count = 1 + any_below(6); id < count; ++id) {
      const auto unit = unit_on(any_below(3), 2 * id, any_below(6));
      units.push_back(any_below(4) == 0 ? down(unit) : unit);
      if (active_port(units.back()) == nullptr) continue;
      active[unit.id] = unit;
      free += unit.free_contexts;
    }
    RC_PRE(free > 0U);
    ranks.resize(1 + any_below(free * ranks_per_context));
    for (auto& cpus : ranks) {
      if (any_below(5) > 0) cpus = {any_below(4 * cpus_per_node)};
    }
  }

  bool is_near(std::size_t rank, UnitId id) const {
    return !ranks[rank].empty() && ranks[rank].front() / cpus_per_node == active.at(id).numa_node;
  }

  Units units;
  std::map<UnitId, Unit> active;
  std::uint32_t free = 0;
  std::vector<CpuSet> ranks;
};

Request any_request() { return under(static_cast<Policy>(any_below(3)), any_below(256)); }

TEST(Choice, GivesEveryRankEachActiveUnitOnce) {
  EXPECT_TRUE(rc::check([] {
    const AnyHost host(max_ranks_per_context);
    UnitOrder active;
    for (const auto& entry : host.active) active.push_back(entry.first);
    const auto orders = choose(host.units, host.ranks, any_request());
    RC_ASSERT(orders.size() == host.ranks.size());
    for (auto order : orders) {
      std::sort(order.begin(), order.end());
      RC_ASSERT(order == active);
    }
  }));
}

TEST(Choice, SharesContextsNoMoreThanItMust) {
  EXPECT_TRUE(rc::check([] {
    const AnyHost host(1 + any_below(max_ranks_per_context));
    const auto sharing = (host.ranks.size() + host.free - 1) / host.free;
    for (const auto& entry : loads(choose(host.units, host.ranks, any_request()))) {
      RC_ASSERT(entry.second <= host.active.at(entry.first).free_contexts * sharing);
    }
  }));
}

TEST(Choice, SendsARankAwayOnlyIfItsNeighboursFillTheUnitsNearIt) {
  EXPECT_TRUE(rc::check([] {
    const AnyHost host(1);
    const auto first = firsts(choose(host.units, host.ranks, {}));
    std::map<UnitId, std::uint32_t> neighbours;
    for (std::size_t rank = 0; rank < first.size(); ++rank) {
      if (host.is_near(rank, first[rank])) ++neighbours[first[rank]];
    }
    for (std::size_t rank = 0; rank < first.size(); ++rank) {
      for (const auto& entry : host.active) {
        if (host.is_near(rank, first[rank]) || !host.is_near(rank, entry.first)) continue;
        RC_ASSERT(neighbours[entry.first] == entry.second.free_contexts);
      }
    }
  }));
}

TEST(Choice, BalancesTheUnitsOfANodeThatHaveRoom) {
  EXPECT_TRUE(rc::check([] {
    const AnyHost host(1);
    const auto request = under(any_below(2) == 0 ? Policy::round_robin : Policy::round_robin_all);
    auto load = loads(choose(host.units, host.ranks, request));
    for (const auto& one : host.active) {
      for (const auto& other : host.active) {
        const bool are_peers = request.policy == Policy::round_robin_all ||
                               one.second.numa_node == other.second.numa_node;
        if (!are_peers || load[one.first] == one.second.free_contexts) continue;
        RC_ASSERT(load[other.first] <= load[one.first] + 1);
      }
    }
  }));
}

TEST(Choice, RotatesOverTheNumbersOfTheNearUnitsAndNotTheirIndexes) {
  EXPECT_THAT(choose(two_on_each_node(), on_node(1, 3), {}),
              ElementsAre(UnitOrder{2, 3, 0, 1}, UnitOrder{3, 2, 0, 1}, UnitOrder{2, 3, 0, 1}));
}

TEST(Choice, FallsBackOnFarUnitsWhenTheNearOnesAreFull) {
  EXPECT_THAT(choose({unit_on(0, 0, 1), unit_on(0, 1, 0), unit_on(1, 2)}, on_node(0, 2), {}),
              ElementsAre(UnitOrder{0, 2, 1}, UnitOrder{2, 0, 1}));
}

TEST(Choice, SpreadsOverActiveUnitsOnly) {
  auto without_lid = unit_on(0, 2);
  without_lid.ports.front().lid = 0;
  const Units units{unit_on(0, 0), down(unit_on(0, 1)), without_lid, unit_on(0, 3)};
  for (const auto policy : {Policy::round_robin, Policy::round_robin_all}) {
    EXPECT_THAT(loads(choose(units, unbound(8), under(policy))),
                ElementsAre(Pair(0, 4), Pair(3, 4)));
  }
}

TEST(Choice, StartsALoneRankAtTheFirstUnitOnlyIfNoUnitIsFull) {
  const auto request = under(Policy::round_robin_all, 2);
  auto units = two_on_each_node();
  EXPECT_THAT(firsts(choose(units, unbound(1), request)), ElementsAre(0));
  units[3].free_contexts = 0;
  EXPECT_THAT(firsts(choose(units, unbound(1), request)), ElementsAre(2));
}

TEST(Choice, KeepsNoRotationBetweenJobsWhoseKeysHashAlike) {
  const Request one{.key = {1, 2}};
  const Request other{.key = {2, 1}};
  for (const auto& request : {one, other, one}) {
    EXPECT_THAT(firsts(choose(two_on_each_node(), on_node(0, 3), request)), ElementsAre(0, 1, 0));
  }
}

TEST(Choice, PrefersTheUnitThatOtherJobsUseLeast) {
  EXPECT_THAT(firsts(choose({unit_on(0, 0, 15), unit_on(0, 1)}, on_node(0, 1), {})),
              ElementsAre(1));
}

TEST(Choice, RoundRobinAllIgnoresNodesAndStartsWhereTheKeySays) {
  EXPECT_THAT(firsts(choose(two_on_each_node(), on_node(0, 5), under(Policy::round_robin_all, 7))),
              ElementsAre(3, 0, 1, 2, 3));
}

TEST(Choice, PackedFillsTheFirstUnit) {
  EXPECT_THAT(
      firsts(choose({unit_on(0, 0, 2), unit_on(1, 1)}, on_node(1, 3), under(Policy::packed))),
      ElementsAre(0, 0, 1));
}

TEST(Choice, KeepsToTheNamedUnitAndPort) {
  auto units = two_on_each_node();
  EXPECT_THAT(choose(units, on_node(0, 1), {.unit = 3}), ElementsAre(UnitOrder{3}));
  units[2].ports.push_back({2, "LinkUp", "ACTIVE", 7});
  EXPECT_THAT(choose(units, on_node(0, 1), {.port = 2}), ElementsAre(UnitOrder{2}));
}

TEST(Choice, HasAnErrorForEachCause) {
  expect_refusal({}, 1, {}, "no HFI units");
  expect_refusal({down(unit_on(0, 0))}, 1, {}, "no HFI unit is active");
  expect_refusal(two_on_each_node(), 1, {.unit = 4}, "out of range: the units are 0-3");
  expect_refusal(two_on_each_node(), 1, {.port = 2}, "HFI_PORT=2 is out of range");
  expect_refusal({unit_on(0, 0), down(unit_on(0, 1))}, 1, {.unit = 1}, "HFI_UNIT=1 is not active");
  expect_refusal({unit_on(0, 0, 0), unit_on(0, 1, 0)}, 1, {}, "busy on units 0-1");
  expect_refusal({unit_on(0, 0, 2)}, 17, {}, "run at most 16 ranks");
  expect_refusal({unit_on(0, 0, 2)}, 3, {.ranks_per_context = 1}, "run at most 2 ranks");
}

TEST(Request, ReadsPoliciesInAnyCaseAndWarnsOfOthers) {
  const auto read = [](const char* name) {
    return read_request({{"HFI_SELECTION_ALG", name}}, "");
  };
  EXPECT_EQ(read("ROUND robin all").policy, Policy::round_robin_all);
  EXPECT_EQ(read("packed\r").policy, Policy::packed);
  EXPECT_EQ(read("Round Robin").warning, "");
  EXPECT_EQ(read("Random").policy, Policy::round_robin);
  EXPECT_THAT(read("Random").warning, HasSubstr("'Random'"));
}

TEST(Request, ReadsUnitsAndLimits) {
  EXPECT_EQ(read_request({{"HFI_UNIT", "-1"}}, "").unit, std::nullopt);
  EXPECT_EQ(read_request({{"PSM2_SHAREDCONTEXTS", "No"}}, "").ranks_per_context, 1);
  EXPECT_FALSE(read_request({{"PSM2_MULTIRAIL", "0"}}, "").several_rails);
  EXPECT_THAT(
      [] {
        read_request({{"HFI_UNIT", "hfi1_0"}}, "");
      },
      ThrowsMessage<Error>(HasSubstr("HFI_UNIT is 'hfi1_0'")));
}

TEST(Request, TakesTheUsersKeyOrElseTheJobs) {
  const std::string uuid = "01234567-89ab-cdef-0123-456789abcdef";
  EXPECT_EQ(as_uuid(read_request({{"FI_PSM2_UUID", uuid}}, "job").key), uuid);
  EXPECT_EQ(as_uuid(key_from("0123456789abcdef-0123456789ABCDEF")), uuid);
  EXPECT_NE(read_request({}, "slurm.12").key, read_request({}, "slurm.21").key);
}

UnitOrder own(const Units& units, const Environment& environment, const Place& place = {}) {
  return own_units(units, read_request(environment, "job"), environment, place);
}

TEST(OwnUnits, TellsBuglesUnitFromTheUsers) {
  auto units = two_on_each_node();
  EXPECT_THAT(own(units, {{"BUGLE_HFI_UNITS", "2,3,0"}, {"HFI_UNIT", "2"}}), ElementsAre(2, 3, 0));
  EXPECT_THAT(own(units, {{"BUGLE_HFI_UNITS", "2,3,0"}, {"HFI_UNIT", "1"}}), ElementsAre(1));
  EXPECT_THAT(own(units, {{"HFI_UNIT", "2"}}), ElementsAre(2));
  units[2] = down(units[2]);
  EXPECT_THAT(own(units, {{"BUGLE_HFI_UNITS", "2,3,0"}, {"HFI_UNIT", "2"}}), ElementsAre(3, 0));
}

TEST(OwnUnits, AgreesWithTheLauncherWhateverItsSiblingsHaveTaken) {
  std::vector<CpuSet> blocks;
  std::vector<CpuSet> alternating;
  for (std::uint32_t rank = 0; rank < 2 * cpus_per_node; ++rank) {
    blocks.push_back({rank});
    alternating.push_back({rank % 2 * cpus_per_node + rank / 2});
  }
  auto taken = two_on_each_node();
  taken[0].free_contexts = 0;
  taken[2].free_contexts = 3;
  for (const auto& ranks : {blocks, alternating, unbound(7)}) {
    for (const auto* policy : {"Round Robin", "Round Robin All", "Packed"}) {
      const Environment environment{{"HFI_SELECTION_ALG", policy}};
      const auto orders = choose(two_on_each_node(), ranks, read_request(environment, "job"));
      const auto size = static_cast<std::uint32_t>(ranks.size());
      for (std::uint32_t rank = 0; rank < size; ++rank) {
        EXPECT_EQ(own(taken, environment, {rank, size, ranks[rank]}), orders[rank]) << policy;
      }
    }
  }
}

}  // namespace
}  // namespace bugle::hfi
