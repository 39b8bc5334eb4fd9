#include "transport/hfi/own_units.hpp"

#include <algorithm>

#include "runtime/text/words.hpp"
#include "transport/hfi/inventory.hpp"

namespace bugle::hfi {
namespace {

UnitOrder read_decision(const Environment& environment) {
  UnitOrder order;
  for (const auto& word : text::split(value_of(environment, decision_variable), ",")) {
    const auto unit = text::parse_count(word);
    if (!unit) {
      throw bad_input("{} holds '{}', which is not a unit; unset it", decision_variable, word);
    }
    order.push_back(*unit);
  }
  return order;
}

// A rank's turn among those that share its units. It cannot see their CPUs, and local ranks often
// alternate between NUMA nodes, so it counts how many like itself fit before it on its node.
std::uint32_t turn_on_node(const Units& units, const Place& place) {
  for (const auto& unit : units) {
    const auto& near = unit.near;
    if (place.cpus.empty() || place.cpus.size() >= near.size()) continue;
    const auto start = std::find(near.begin(), near.end(), place.cpus.front());
    const auto width =
        std::mismatch(start, near.end(), place.cpus.begin(), place.cpus.end()).first - start;
    if (width > 0) return static_cast<std::uint32_t>((start - near.begin()) / width);
  }
  return place.local_rank;
}

UnitOrder decide(Units units, const Request& request, const Place& place) {
  for (auto& unit : units) unit.free_contexts = unit.contexts;
  const std::vector<CpuSet> alike(std::max(place.local_size, place.local_rank + 1), place.cpus);
  const auto turn =
      request.policy == Policy::round_robin ? turn_on_node(units, place) : place.local_rank;
  return choose(units, alike, request)[turn % alike.size()];
}

}  // namespace

UnitOrder own_units(const Units& units, const Request& request, const Environment& environment,
                    const Place& place) {
  auto order = read_decision(environment);
  if (order.empty()) return decide(units, request, place);

  auto users = request;
  if (users.unit == order.front()) users.unit.reset();
  // Some of its siblings may have other units, so only this rank's room is checked.
  if (users.unit) return decide(units, users, {0, 1, place.cpus});

  // A link may have gone down since.
  std::erase_if(order, [&](UnitId id) {
    return std::none_of(units.begin(), units.end(), [&](const Unit& unit) {
      return unit.id == id && active_port(unit, request.port) != nullptr;
    });
  });
  return order.empty() ? decide(units, request, place) : order;
}

}  // namespace bugle::hfi
