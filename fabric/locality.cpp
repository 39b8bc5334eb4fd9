#include "fabric/locality.hpp"

#include <algorithm>
#include <map>

#include "runtime/text/words.hpp"

namespace bugle::fabric {
namespace {

std::string short_name(std::string_view text) {
  text = text::trim(text);
  return text::lower_case(text.substr(0, text.find_first_of(". \t")));
}

std::vector<SwitchId> nearest_first(const Fabric& fabric, std::vector<SwitchId> stops) {
  for (auto stop = stops.begin(); stops.end() - stop > 2; ++stop) {
    const auto distances = distances_from(fabric, *stop);
    const auto nearest =
        std::ranges::min_element(stop + 1, stops.end(), {}, [&](auto id) { return distances[id]; });
    std::rotate(stop + 1, nearest, nearest + 1);
  }
  return stops;
}

}  // namespace

std::vector<SwitchId> find_switches(const Fabric& fabric, std::span<const std::string> host_names) {
  std::map<std::string, const Host*> adapters;
  for (const Host& host : fabric.hosts()) {
    const Host*& first = adapters[short_name(host.name)];
    if (first == nullptr || host.name < first->name) first = &host;
  }
  std::vector<SwitchId> switches;
  for (const auto& name : host_names) {
    const auto found = adapters.find(short_name(name));
    switches.push_back(found == adapters.end() ? none : found->second->at);
  }
  return switches;
}

std::vector<SwitchId> tour_of(const Fabric& fabric, std::span<const SwitchId> wanted) {
  std::vector<SwitchId> as_given;
  std::vector<bool> listed(fabric.size());
  for (const SwitchId id : wanted) {
    if (!listed[id]) as_given.push_back(id);
    listed[id] = true;
  }
  // Always taking the nearest can end in a long way back.
  auto greedy = nearest_first(fabric, as_given);
  return hops_along(fabric, greedy) < hops_along(fabric, as_given) ? greedy : as_given;
}

std::uint64_t hops_along(const Fabric& fabric, std::span<const SwitchId> stops) {
  std::vector<std::vector<SwitchId>> followers(fabric.size());
  for (std::size_t stop = 1; stop < stops.size(); ++stop) {
    if (stops[stop] != stops[stop - 1]) followers[stops[stop - 1]].push_back(stops[stop]);
  }
  std::uint64_t hops = 0;
  for (const SwitchId id : fabric.switch_ids()) {
    if (followers[id].empty()) continue;
    const auto distances = distances_from(fabric, id);
    for (const SwitchId next : followers[id]) hops += distances[next];
  }
  return hops;
}

}  // namespace bugle::fabric
