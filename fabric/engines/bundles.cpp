#include "fabric/engines/bundles.hpp"

#include <algorithm>
#include <tuple>

namespace bugle::fabric {
namespace {

constexpr std::uint32_t turns_for_a_bundle = 48;

// Dealt in turn, so that the LIDs of one port get different paths.
std::vector<std::vector<Bundle>> deal_hosts(const Fabric& fabric, std::size_t searches) {
  const auto targets = switches_with_hosts(fabric).size();
  const auto share = static_cast<std::uint32_t>((searches + targets - 1) / targets);
  std::vector<std::vector<Bundle>> bundles(fabric.size());
  std::vector<std::uint32_t> dealt(fabric.size());
  for (const Host& host : fabric.hosts()) {
    auto& here = bundles[host.at];
    const auto turns = fabric.degree(host.at) * fabric.degree(host.at);
    const auto most = std::max({share, turns / turns_for_a_bundle, host.lids.count()});
    for (std::uint32_t offset = 0; offset < host.lids.count(); ++offset) {
      const auto round = dealt[host.at]++ % most;
      while (here.size() <= round)
        here.push_back({host.at, static_cast<std::uint32_t>(here.size())});
      here[round].destinations.push_back(fabric.find_destination(host.lids.base + offset));
      ++here[round].host_lids;
    }
  }
  return bundles;
}

}  // namespace

std::vector<Bundle> bundle_destinations(const Fabric& fabric, std::size_t searches,
                                        bool with_switches) {
  auto by_switch = deal_hosts(fabric, searches);
  for (std::uint32_t index = 0; with_switches && index < fabric.destinations().size(); ++index) {
    const Destination& destination = fabric.destinations()[index];
    if (destination.is_host()) continue;
    auto& here = by_switch[destination.at];
    if (here.empty()) here.push_back({destination.at});
    here.front().destinations.push_back(index);
  }
  std::vector<Bundle> bundles;
  for (auto& here : by_switch) std::ranges::move(here, std::back_inserter(bundles));
  // Scattered, or the region that came last would find all its turns blocked.
  constexpr std::uint32_t golden_ratio = 2654435761;
  std::ranges::sort(bundles, {}, [](const Bundle& bundle) {
    return std::tuple(bundle.host_lids == 0, bundle.round, bundle.target * golden_ratio);
  });
  return bundles;
}

}  // namespace bugle::fabric
