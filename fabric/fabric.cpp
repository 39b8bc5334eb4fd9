#include "fabric/fabric.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

namespace bugle::fabric {

Fabric::Fabric(std::vector<Switch> switches, std::vector<Host> hosts,
               const std::vector<Cable>& cables)
    : switches_(std::move(switches)), hosts_(std::move(hosts)), host_counts_(switches_.size()) {
  std::ranges::sort(hosts_, {}, [](const Host& host) { return std::pair(host.at, host.port); });
  for (const Host& host : hosts_) ++host_counts_[host.at];
  lay_channels(cables);
  list_destinations();
}

void Fabric::lay_channels(const std::vector<Cable>& cables) {
  const auto end_of = [](SwitchId id, Port port) { return id << 8 | port; };
  const auto start_of = [&](const Channel& channel) { return end_of(channel.from, channel.port); };
  first_.resize(size() + 1);
  // Until the channels are in order, `reverse` holds the far end.
  for (const auto& [one, one_port, other, other_port] : cables) {
    channels_.push_back({one, other, end_of(other, other_port), one_port});
    channels_.push_back({other, one, end_of(one, one_port), other_port});
    ++first_[one + 1];
    ++first_[other + 1];
  }
  std::ranges::sort(channels_, {}, start_of);
  std::partial_sum(first_.begin(), first_.end(), first_.begin());
  for (Channel& channel : channels_) {
    const auto theirs = std::span(channels_).subspan(first_[channel.to], degree(channel.to));
    const auto back = std::ranges::lower_bound(theirs, channel.reverse, {}, start_of);
    channel.reverse = first_[channel.to] + static_cast<ChannelId>(back - theirs.begin());
  }
}

void Fabric::list_destinations() {
  const auto add = [&](Lids lids, Port port, SwitchId at, Guid guid) {
    for (std::uint32_t offset = 0; offset < lids.count(); ++offset) {
      destinations_.push_back({static_cast<Lid>(lids.base + offset), port, at, guid});
    }
  };
  for (const SwitchId id : switch_ids()) add(switches_[id].lids, 0, id, switches_[id].guid);
  for (const Host& host : hosts_) add(host.lids, host.port, host.at, host.guid);
  std::ranges::sort(destinations_, {}, &Destination::lid);
  for (std::uint32_t index = 0; index < destinations_.size(); ++index) {
    destination_of_lid_.resize(destinations_[index].lid + 1, none);
    destination_of_lid_.back() = index;
  }
}

std::uint32_t Fabric::find_destination(std::uint64_t lid) const {
  return lid < destination_of_lid_.size() ? destination_of_lid_[lid] : none;
}

std::string Fabric::describe(SwitchId id) const {
  return fmt::format("{:?} ({:#018x})", switches_[id].name, switches_[id].guid);
}

std::vector<SwitchId> switches_with_hosts(const Fabric& fabric) {
  std::vector<SwitchId> found;
  std::ranges::copy_if(fabric.switch_ids(), std::back_inserter(found),
                       [&](SwitchId id) { return fabric.host_counts()[id] > 0; });
  return found;
}

std::vector<std::uint32_t> distances_from(const Fabric& fabric, std::span<const SwitchId> starts) {
  std::vector<std::uint32_t> distances(fabric.size(), none);
  std::vector<SwitchId> queue(starts.begin(), starts.end());
  for (const SwitchId start : starts) distances[start] = 0;
  for (std::size_t next = 0; next < queue.size(); ++next) {
    for (const ChannelId channel : fabric.channels_from(queue[next])) {
      const SwitchId neighbour = fabric.channels()[channel].to;
      if (distances[neighbour] != none) continue;
      distances[neighbour] = distances[queue[next]] + 1;
      queue.push_back(neighbour);
    }
  }
  return distances;
}

std::vector<std::uint32_t> distances_from(const Fabric& fabric, SwitchId start) {
  return distances_from(fabric, std::span(&start, 1));
}

SwitchId most_central(const Fabric& fabric, std::span<const SwitchId> candidates,
                      std::span<const SwitchId> members) {
  constexpr std::size_t most_samples = 48;
  constexpr std::size_t scatter = 1'000'003;  // a prime: a stride could follow the fabric's pattern
  std::vector<std::uint32_t> hops(fabric.size());
  for (std::size_t sample = 0; sample < std::min(members.size(), most_samples); ++sample) {
    const auto distances = distances_from(fabric, members[sample * scatter % members.size()]);
    std::ranges::transform(hops, distances, hops.begin(), std::plus{});
  }
  return std::ranges::min(candidates, {},
                          [&](SwitchId id) { return std::pair(hops[id], ~fabric.degree(id)); });
}

}  // namespace bugle::fabric
