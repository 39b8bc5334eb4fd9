#include "fabric/engines/paths.hpp"

namespace bugle::fabric {

void add_routes(const Fabric& fabric, const Paths& paths, double lids, Loads& loads) {
  auto senders = fabric.host_counts();
  for (auto id = paths.order.rbegin(); *id != paths.target; ++id) {
    const ChannelId way = paths.next[*id];
    loads.add(way, lids * senders[*id]);
    senders[fabric.channels()[way].to] += senders[*id];
  }
}

void write_ports(const Fabric& fabric, const Paths& paths, const Destination& destination,
                 std::span<Port> ports) {
  const Channel* channels = fabric.channels().data();
  std::ranges::transform(paths.next, ports.begin(), [&](ChannelId way) {
    return way == none ? destination.port : channels[way].port;
  });
}

std::vector<std::uint32_t> hops_of(const Fabric& fabric, const Paths& paths) {
  std::vector<std::uint32_t> hops(fabric.size());
  for (const SwitchId id : std::span(paths.order).subspan(1)) {
    hops[id] = hops[fabric.channels()[paths.next[id]].to] + 1;
  }
  return hops;
}

}  // namespace bugle::fabric
