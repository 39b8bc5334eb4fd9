#include "launcher/rmaps/ranking.hpp"

#include <algorithm>
#include <map>
#include <utility>

namespace bugle::rmaps {
namespace {

std::uint32_t object_of(const Spot& spot, const Machine& machine, const Ranking& ranking) {
  return ranking.object ? machine.holder(*ranking.object, spot.home).value_or(0) : spot.object;
}

// Lap after lap over the objects, one rank from each. Returns the laps' sizes.
Turns sort_into_laps(std::vector<Spot>& spots, const Machine& machine, const Ranking& ranking) {
  std::map<std::uint32_t, std::uint32_t> visits;
  std::map<std::pair<std::uint32_t, std::uint32_t>, Spot> by_lap_and_object;
  for (Spot& spot : spots) {
    const std::uint32_t object = object_of(spot, machine, ranking);
    by_lap_and_object.emplace(std::pair(visits[object]++, object), std::move(spot));
  }
  spots.clear();
  Turns laps;
  for (auto& [key, spot] : by_lap_and_object) {
    laps.resize(key.first + 1);
    ++laps.back();
    spots.push_back(std::move(spot));
  }
  return laps;
}

}  // namespace

Turns rank_within_host(std::vector<Spot>& spots, const Machine& machine, const Ranking& ranking) {
  using enum Ranking::By;
  if (ranking.by == span) return sort_into_laps(spots, machine, ranking);
  if (ranking.by == cycle) sort_into_laps(spots, machine, ranking);
  if (ranking.by == fill) {
    std::ranges::stable_sort(spots, {},
                             [&](const Spot& spot) { return object_of(spot, machine, ranking); });
  }
  return ranking.by == node ? Turns(spots.size(), 1)
                            : Turns{static_cast<std::uint32_t>(spots.size())};
}

void rank_across_hosts(std::vector<HostTurns> hosts, std::vector<HostIndex>& host_of_rank) {
  for (std::size_t turn = 0; !hosts.empty(); ++turn) {
    for (const HostTurns& each : hosts) {
      host_of_rank.insert(host_of_rank.end(), each.turns[turn], each.host);
    }
    std::erase_if(hosts, [&](const HostTurns& each) { return each.turns.size() == turn + 1; });
  }
}

}  // namespace bugle::rmaps
