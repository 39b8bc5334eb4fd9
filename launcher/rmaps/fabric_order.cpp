#include "launcher/rmaps/fabric_order.hpp"

#include <algorithm>

#include "fabric/locality.hpp"
#include "fabric/topology.hpp"
#include "runtime/mca/parameter.hpp"

namespace bugle::rmaps {
namespace {

const mca::Parameter<std::string> topology_file{
    "rmaps_fabric_topology", "",
    "A file of ibnetdiscover output. Hosts under one switch then get neighbouring ranks."};

}  // namespace

std::optional<FabricOrder> FabricOrder::apply(const mca::Settings& settings,
                                              ras::Allocation& allocation) {
  const auto path = topology_file(settings);
  if (path.empty()) return std::nullopt;
  FabricOrder order(path, allocation);
  for (auto& app : allocation.apps) order.reorder(app.shares);
  return order;
}

FabricOrder::FabricOrder(const std::string& path, const ras::Allocation& given)
    : path_(path), fabric_(fabric::read_topology(path).fabric), given_(given) {
  std::vector<std::string> names;
  for (const Host& host : given.hosts) names.push_back(host.name);
  switch_of_host_ = fabric::find_switches(fabric_, names);
}

void FabricOrder::reorder(std::vector<ras::Share>& shares) const {
  std::vector<fabric::SwitchId> wanted;
  wanted.reserve(shares.size());
  for (const auto& share : shares) wanted.push_back(switch_of_host_[share.host]);
  std::erase(wanted, fabric::none);
  std::vector<std::uint32_t> places(fabric_.size());
  std::uint32_t place = 0;
  for (const auto id : fabric::tour_of(fabric_, wanted)) places[id] = place++;
  std::ranges::stable_sort(shares, {}, [&](const ras::Share& share) {
    const auto id = switch_of_host_[share.host];
    return id == fabric::none ? place : places[id];
  });
}

std::vector<std::string> FabricOrder::notes() const {
  const auto first = std::ranges::find(switch_of_host_, fabric::none);
  if (first == switch_of_host_.end() || given_.hosts.size() == 1) return {};
  return {
      fmt::format("{} lacks {} of the {} hosts, such as {}, so they come last; an adapter's "
                  "description must start with its host's name",
                  path_, std::ranges::count(switch_of_host_, fabric::none), given_.hosts.size(),
                  given_.hosts[first - switch_of_host_.begin()].name)};
}

NeighbourHops FabricOrder::compare(Problem problem, const Placement& placement,
                                   const mca::Settings& settings) const {
  problem.allocation = &given_;
  return {mean_hops(placement), mean_hops(place(problem, settings).placement)};
}

// Ranks on hosts that the topology lacks are passed over.
double FabricOrder::mean_hops(const Placement& placement) const {
  std::vector<fabric::SwitchId> stops;
  for (const HostIndex host : placement.host_of_rank) stops.push_back(switch_of_host_[host]);
  std::erase(stops, fabric::none);
  if (stops.size() < 2) return 0;
  return static_cast<double>(fabric::hops_along(fabric_, stops)) /
         static_cast<double>(stops.size() - 1);
}

}  // namespace bugle::rmaps
