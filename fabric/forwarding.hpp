#pragma once

#include <algorithm>
#include <span>
#include <utility>
#include <vector>

#include "fabric/fabric.hpp"

namespace bugle::fabric {

// What a switch does with the packets for one LID.
struct Step {
  SwitchId ahead;     // one past the last switch, where they go to no switch
  ChannelId channel;  // one past the last channel, likewise
};

// Where the switches send one LID's packets, from one column of the tables at a time.
class Forwarding {
 public:
  using Order = std::span<const SwitchId>;

  explicit Forwarding(const Fabric& fabric)
      : fabric_(fabric),
        nowhere_{fabric.size(), static_cast<ChannelId>(fabric.channels().size())},
        steps_(fabric.size() + 1, nowhere_),
        behind_(steps_.size()),
        order_(steps_.size()) {
    for (const SwitchId id : fabric.switch_ids()) list_exits(id);
  }

  // Each switch comes before the one ahead of it. Those on a forwarding loop are left out.
  Order follow(std::span<const Port> ports) {
    std::ranges::fill(behind_, 0);
    for (const SwitchId id : fabric_.switch_ids()) {
      const auto [first, last] = exit_ranges_[id];
      steps_[id] = exits_[first + std::min<std::uint32_t>(ports[id], last)];
      ++behind_[steps_[id].ahead];
    }
    ++behind_[nowhere_.ahead];
    return sort_from_the_sources();
  }

  Step step(SwitchId id) const { return steps_[id]; }
  ChannelId no_channel() const { return nowhere_.channel; }

  // Only where follow() has left some out.
  SwitchId switch_on_loop() const {
    const auto on_loop = std::ranges::find_if(behind_, [](auto count) { return count > 0; });
    return static_cast<SwitchId>(on_loop - behind_.begin());
  }

 private:
  // One more than a switch has ports stands for all that it lacks.
  void list_exits(SwitchId id) {
    const Switch& owner = fabric_.switches()[id];
    const auto first = static_cast<std::uint32_t>(exits_.size());
    exit_ranges_.emplace_back(first, owner.port_count + 1);
    exits_.resize(first + owner.port_count + 2, nowhere_);
    for (const Port port : owner.loopbacks) exits_[first + port].ahead = id;
    for (const ChannelId channel : fabric_.channels_from(id)) {
      exits_[first + fabric_.channels()[channel].port] = {fabric_.channels()[channel].to, channel};
    }
  }

  Order sort_from_the_sources() {
    std::size_t count = 0;
    for (const SwitchId id : fabric_.switch_ids()) {
      order_[count] = id;
      count += behind_[id] == 0 ? 1 : 0;
    }
    for (std::size_t next = 0; next < count; ++next) {
      const SwitchId ahead = steps_[order_[next]].ahead;
      order_[count] = ahead;
      count += --behind_[ahead] == 0 ? 1 : 0;
    }
    return Order(order_).first(count);
  }

  const Fabric& fabric_;
  const Step nowhere_;
  std::vector<Step> exits_;                                           // by switch, then port
  std::vector<std::pair<std::uint32_t, std::uint32_t>> exit_ranges_;  // its first, and last port

  // By switch.
  std::vector<Step> steps_;
  std::vector<std::uint32_t> behind_;  // switches that send to it
  std::vector<SwitchId> order_;
};

}  // namespace bugle::fabric
