#pragma once

#include <cstdint>
#include <limits>
#include <span>
#include <string>
#include <vector>

#include "fabric/interval.hpp"

namespace bugle::fabric {

using Guid = std::uint64_t;
using Lid = std::uint16_t;
using Port = std::uint8_t;
using SwitchId = std::uint32_t;
using ChannelId = std::uint32_t;

constexpr Lid max_unicast_lid = 0xBFFF;
constexpr Port max_port = 254;
constexpr std::uint32_t none = std::numeric_limits<std::uint32_t>::max();

// A port answers to 2^lmc addresses, from its base LID on.
struct Lids {
  Lid base = 0;  // 0 until a subnet manager has given it one
  std::uint8_t lmc = 0;

  std::uint32_t count() const { return base == 0 ? 0 : 1U << lmc; }
};

struct Switch {
  Guid guid = 0;
  std::string name;
  Lids lids;
  Port port_count = 0;
  std::vector<Port> loopbacks;  // ports whose cable returns to this switch
};

// One cabled port of an adapter or a router.
struct Host {
  Guid guid = 0;  // the port's
  std::string name;
  Lids lids;
  SwitchId at = 0;
  Port port = 0;  // the switch's
};

// One direction of a cable between two switches.
struct Channel {
  SwitchId from = 0;
  SwitchId to = 0;
  ChannelId reverse = 0;
  Port port = 0;  // of `from`
};

struct Cable {
  SwitchId one = 0;
  Port one_port = 0;
  SwitchId other = 0;
  Port other_port = 0;
};

// One LID, and where it leaves the fabric.
struct Destination {
  Lid lid = 0;
  Port port = 0;  // 0 for the switch itself
  SwitchId at = 0;
  Guid guid = 0;

  bool is_host() const { return port != 0; }
};

// The network's graph.
class Fabric {
 public:
  Fabric(std::vector<Switch> switches, std::vector<Host> hosts, const std::vector<Cable>& cables);

  const std::vector<Switch>& switches() const { return switches_; }
  const std::vector<Host>& hosts() const { return hosts_; }           // by switch, then port
  const std::vector<Channel>& channels() const { return channels_; }  // by switch, then port
  const std::vector<Destination>& destinations() const { return destinations_; }  // by LID

  std::uint32_t size() const { return static_cast<std::uint32_t>(switches_.size()); }
  Interval switch_ids() const { return {0, size()}; }
  Interval channels_from(SwitchId id) const { return {first_[id], first_[id + 1]}; }
  ChannelId first_channel(SwitchId id) const { return first_[id]; }
  std::uint32_t degree(SwitchId id) const { return first_[id + 1] - first_[id]; }
  const std::vector<std::uint32_t>& host_counts() const { return host_counts_; }  // by switch

  // The index in destinations(), or `none`.
  std::uint32_t find_destination(std::uint64_t lid) const;

  // For messages: the description and the GUID.
  std::string describe(SwitchId id) const;

 private:
  void lay_channels(const std::vector<Cable>& cables);
  void list_destinations();

  std::vector<Switch> switches_;
  std::vector<Host> hosts_;
  std::vector<Channel> channels_;
  std::vector<ChannelId> first_;
  std::vector<std::uint32_t> host_counts_;
  std::vector<Destination> destinations_;
  std::vector<std::uint32_t> destination_of_lid_;
};

std::vector<SwitchId> switches_with_hosts(const Fabric& fabric);

// Each switch's hops from the nearest of `starts`, or `none`.
std::vector<std::uint32_t> distances_from(const Fabric& fabric, std::span<const SwitchId> starts);
std::vector<std::uint32_t> distances_from(const Fabric& fabric, SwitchId start);

// The candidate with the fewest hops to a sample of `members`, and then with the most cables.
SwitchId most_central(const Fabric& fabric, std::span<const SwitchId> candidates,
                      std::span<const SwitchId> members);

}  // namespace bugle::fabric
