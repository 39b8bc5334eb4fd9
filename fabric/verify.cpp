#include "fabric/verify.hpp"

#include <algorithm>
#include <numeric>
#include <tuple>

#include "fabric/dependencies.hpp"
#include "fabric/forwarding.hpp"

namespace bugle::fabric {
namespace {

constexpr std::uint8_t host_traffic = 1;
constexpr std::uint8_t any_traffic = 2;

// Follows one destination's routes at a time, in time linear in the number of switches.
class Verifier {
 public:
  Verifier(const Fabric& fabric, const LaneMap& lanes)
      : fabric_(fabric),
        lanes_(lanes),
        turns_(fabric),
        forwarding_(fabric),
        hops_(fabric.size() + 1),
        flows_(hops_.size()),
        traffic_(hops_.size()) {
    verdict_.loads.resize(forwarding_.no_channel() + 1);
    verdict_.routes_by_hops.resize(fabric.size());
  }

  // It counts for so many destinations with the same routes.
  void check(std::uint32_t index, std::span<const Port> ports, std::uint32_t copies) {
    copies_ = copies;
    const Destination& destination = fabric_.destinations()[index];
    const auto order = forwarding_.follow(ports);
    if (order.size() < fabric_.size()) note_loop(destination);
    if (!count_hops(order, destination, ports[destination.at] == destination.port)) {
      count_unreachable(destination);
    }
    if (destination.is_host()) add_load(order, destination);
    add_dependencies(order, index);
  }

  Verdict finish() && {
    for (const auto& [lane, dependencies] : dependencies_) {
      auto cycle = find_cycle(fabric_, turns_, dependencies, any_traffic);
      if (cycle.empty()) continue;
      verdict_.all.credit_loops.push_back({lane, std::move(cycle)});
      cycle = find_cycle(fabric_, turns_, dependencies, host_traffic);
      if (!cycle.empty()) verdict_.hosts.credit_loops.push_back({lane, std::move(cycle)});
    }
    verdict_.lanes = static_cast<std::uint32_t>(dependencies_.size());
    verdict_.loads.pop_back();
    auto& routes = verdict_.routes_by_hops;
    while (!routes.empty() && routes.back() == 0) routes.pop_back();
    return std::move(verdict_);
  }

 private:
  using Order = Forwarding::Order;

  void note_loop(const Destination& destination) {
    verdict_.looping_lids += copies_;
    if (verdict_.first_loop) return;
    verdict_.first_loop = {forwarding_.switch_on_loop(), destination.lid};
  }

  // A switch whose packets never arrive gets a negative count. False if there is one.
  bool count_hops(Order order, const Destination& destination, bool delivered) {
    constexpr auto never = std::numeric_limits<std::int32_t>::min();
    std::ranges::fill(hops_, never);
    hops_[destination.at] = delivered ? 0 : never;
    std::int32_t least = hops_[destination.at];
    for (auto id = order.rbegin(); id != order.rend(); ++id) {
      if (*id == destination.at) continue;
      hops_[*id] = hops_[forwarding_.step(*id).ahead] + 1;
      least = std::min(least, hops_[*id]);
    }
    return least >= 0 && order.size() == fabric_.size();
  }

  // Nothing sends to itself.
  std::uint32_t senders(SwitchId id, const Destination& destination) const {
    return fabric_.host_counts()[id] - (destination.is_host() && id == destination.at ? 1 : 0);
  }

  void count_unreachable(const Destination& destination) {
    for (const SwitchId id : fabric_.switch_ids()) {
      const auto add = [&](Traffic& traffic, std::uint32_t pairs) {
        if (pairs > 0 && !traffic.first_unreachable)
          traffic.first_unreachable = {id, destination.lid};
        traffic.unreachable_pairs += std::uint64_t{pairs} * copies_;
      };
      if (hops_[id] >= 0) continue;
      const bool switch_sends = destination.is_host() || id != destination.at;
      add(verdict_.all, senders(id, destination) + (switch_sends ? 1 : 0));
      if (destination.is_host()) add(verdict_.hosts, senders(id, destination));
    }
  }

  void add_load(Order order, const Destination& destination) {
    std::ranges::fill(flows_, 0);
    for (const SwitchId id : order) {
      if (hops_[id] < 0) continue;
      const auto own = senders(id, destination) * copies_;
      const auto flow = flows_[id] + own;
      verdict_.routes_by_hops[hops_[id]] += own;
      verdict_.loads[forwarding_.step(id).channel] += flow;
      flows_[forwarding_.step(id).ahead] += flow;
    }
  }

  void add_dependencies(Order order, std::uint32_t index) {
    const std::uint8_t from_hosts =
        fabric_.destinations()[index].is_host() ? host_traffic | any_traffic : any_traffic;
    if (const auto found = lanes_.exceptions.find(index); found != lanes_.exceptions.end()) {
      return add_dependencies_by_source(order, index, found->second, from_hosts);
    }
    std::ranges::transform(fabric_.host_counts(), traffic_.begin(),
                           [&](auto hosts) { return hosts > 0 ? from_hosts : any_traffic; });
    carry_traffic(order, lanes_.by_destination[index]);
  }

  void add_dependencies_by_source(Order order, std::uint32_t index,
                                  std::span<const LaneMap::Exception> exceptions,
                                  std::uint8_t from_hosts) {
    const auto& sources = fabric_.destinations();
    std::vector<std::uint32_t> lane_bits(sources.size());
    for (const auto [source, lane] : exceptions) lane_bits[source] |= 1U << lane;
    std::ranges::replace(lane_bits, 0U, 1U << lanes_.by_destination[index]);
    lane_bits[index] = 0;
    const auto in_use = std::reduce(lane_bits.begin(), lane_bits.end(), 0U, std::bit_or{});
    for (Lane lane = 0; lane < max_lanes; ++lane) {
      if ((in_use >> lane & 1) == 0) continue;
      std::ranges::fill(traffic_, 0);
      for (std::size_t source = 0; source < sources.size(); ++source) {
        if ((lane_bits[source] >> lane & 1) == 0) continue;
        traffic_[sources[source].at] |= sources[source].is_host() ? from_hosts : any_traffic;
      }
      carry_traffic(order, lane);
    }
  }

  // Packets that never arrive hold buffers too.
  void carry_traffic(Order order, Lane lane) {
    Dependencies& dependencies = dependencies_[lane];
    dependencies.resize(turns_.size());
    for (const SwitchId id : order) {
      const auto [ahead, in] = forwarding_.step(id);
      const ChannelId out = forwarding_.step(ahead).channel;
      traffic_[ahead] |= traffic_[id];
      if (out != forwarding_.no_channel()) dependencies[turns_(in, out)] |= traffic_[id];
    }
  }

  const Fabric& fabric_;
  const LaneMap& lanes_;
  const TurnIndex turns_;
  std::map<Lane, Dependencies> dependencies_;
  Verdict verdict_;

  // For the destination at hand; the vectors are by switch.
  std::uint32_t copies_ = 1;
  Forwarding forwarding_;
  std::vector<std::int32_t> hops_;
  std::vector<std::uint32_t> flows_;
  std::vector<std::uint16_t> traffic_;
};

// Hosts at one switch often have the same routes up to that switch. The first of them gets their
// count, and the others 0.
std::vector<std::uint32_t> count_copies(const Fabric& fabric, const Tables& tables,
                                        const LaneMap& lanes) {
  std::vector<std::uint32_t> copies(fabric.destinations().size());
  std::map<std::tuple<SwitchId, Lane, std::string_view, std::string_view>, std::uint32_t> firsts;
  for (std::uint32_t index = 0; index < copies.size(); ++index) {
    const Destination& each = fabric.destinations()[index];
    const auto ports = tables.toward(index);
    const std::string_view bytes(reinterpret_cast<const char*>(ports.data()), ports.size());
    const bool is_plain =
        each.is_host() && ports[each.at] == each.port && !lanes.exceptions.contains(index);
    const std::tuple routes(each.at, lanes.by_destination[index], bytes.substr(0, each.at),
                            bytes.substr(each.at + 1));
    ++copies[is_plain ? firsts.emplace(routes, index).first->second : index];
  }
  return copies;
}

double ratio(std::uint64_t total, std::uint64_t count) {
  return count == 0 ? 0 : static_cast<double>(total) / static_cast<double>(count);
}

std::uint64_t sum(const std::vector<std::uint64_t>& values) {
  return std::reduce(values.begin(), values.end());
}

}  // namespace

double Verdict::mean_hops() const { return ratio(sum(loads), sum(routes_by_hops)); }
double Verdict::mean_load() const { return ratio(sum(loads), loads.size()); }
std::uint64_t Verdict::max_load() const { return loads.empty() ? 0 : std::ranges::max(loads); }

Verdict verify(const Fabric& fabric, const Tables& tables, const LaneMap& lanes,
               const Progress& progress) {
  Verifier verifier(fabric, lanes);
  const auto copies = count_copies(fabric, tables, lanes);
  for (std::uint32_t index = 0; index < copies.size(); ++index) {
    if (copies[index] > 0) verifier.check(index, tables.toward(index), copies[index]);
    progress(index + 1, copies.size());
  }
  return std::move(verifier).finish();
}

}  // namespace bugle::fabric
