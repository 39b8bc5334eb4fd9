#include "fabric/engines/vital_turns.hpp"

#include <algorithm>

namespace bugle::fabric {
namespace {

struct Reach {
  std::uint32_t hops = none;
  ChannelId way = none;  // to the target, where there is only one
};

// Breadth first. The result holds the switches from the target outwards.
std::vector<SwitchId> find_only_ways(const Fabric& fabric, SwitchId target,
                                     std::vector<Reach>& reach) {
  reach.assign(fabric.size(), {});
  reach[target].hops = 0;
  std::vector<SwitchId> order{target};
  order.reserve(fabric.size());
  for (std::size_t next = 0; next < order.size(); ++next) {
    const auto hops = reach[order[next]].hops + 1;
    if (order.size() == fabric.size() && hops > reach[order.back()].hops) break;
    for (const ChannelId out : fabric.channels_from(order[next])) {
      const Channel& channel = fabric.channels()[out];
      Reach& neighbour = reach[channel.to];
      neighbour.way = neighbour.hops == hops ? none : neighbour.way;
      if (neighbour.hops != none) continue;
      neighbour = {hops, channel.reverse};
      order.push_back(channel.to);
    }
  }
  return order;
}

// By turn, the routes to which it is vital.
std::vector<std::uint32_t> count_uses(const Fabric& fabric, const TurnIndex& index,
                                      std::span<const SwitchId> targets) {
  std::vector<std::uint32_t> uses(index.size());
  std::vector<Reach> reach;
  for (const SwitchId target : targets) {
    const auto order = find_only_ways(fabric, target, reach);
    auto senders = fabric.host_counts();
    for (auto id = order.rbegin(); id != order.rend(); ++id) {
      const ChannelId in = reach[*id].way;
      if (in == none) continue;
      const SwitchId ahead = fabric.channels()[in].to;
      senders[ahead] += senders[*id];
      if (const ChannelId out = reach[ahead].way; out != none) {
        uses[index(in, out)] += senders[*id] * fabric.host_counts()[target];
      }
    }
  }
  return uses;
}

}  // namespace

double admit_vital_turns(const Fabric& fabric, const TurnIndex& index, const SpanningTree& tree,
                         std::span<const SwitchId> targets, TurnSet& turns) {
  struct Vital {
    std::uint32_t uses;
    ChannelId in, out;
  };
  const auto uses = count_uses(fabric, index, targets);
  std::vector<Vital> vital;
  for (const SwitchId id : tree.order()) {
    for_each_turn(fabric, id, [&](ChannelId in, ChannelId out) {
      if (const auto count = uses[index(in, out)]) vital.push_back({count, in, out});
    });
  }
  std::ranges::stable_sort(vital, std::greater{}, &Vital::uses);
  double all = 0, refused = 0;
  for (const auto& [count, in, out] : vital) {
    all += count;
    if (!turns.admit(in, out)) refused += count;
  }
  return vital.empty() ? 0 : refused / all;
}

}  // namespace bugle::fabric
