#include "fabric/engines/spanning_tree.hpp"

#include <algorithm>
#include <queue>
#include <tuple>

namespace bugle::fabric {

SpanningTree::SpanningTree(const Fabric& fabric, SwitchId root,
                           std::span<const std::uint32_t> levels)
    : positions_(fabric.size()), to_parent_(fabric.size(), none) {
  std::int32_t found = 0;
  std::priority_queue<std::tuple<std::uint32_t, std::int32_t, SwitchId>> waiting;
  for (waiting.emplace(0, 0, root); !waiting.empty();) {
    const SwitchId id = std::get<2>(waiting.top());
    waiting.pop();
    positions_[id] = static_cast<std::uint32_t>(order_.size());
    order_.push_back(id);
    for (const ChannelId out : fabric.channels_from(id)) {
      const Channel& channel = fabric.channels()[out];
      if (channel.to == root || to_parent_[channel.to] != none) continue;
      to_parent_[channel.to] = channel.reverse;
      waiting.emplace(levels[channel.to], -++found, channel.to);
    }
  }
}

std::vector<ChannelId> tree_paths_to(const Fabric& fabric, const SpanningTree& tree,
                                     SwitchId target) {
  std::vector<ChannelId> paths;
  for (const SwitchId id : fabric.switch_ids()) paths.push_back(tree.to_parent(id));
  paths[target] = none;
  for (SwitchId id = target; tree.to_parent(id) != none;) {
    const Channel& up = fabric.channels()[tree.to_parent(id)];
    paths[up.to] = up.reverse;
    id = up.to;
  }
  return paths;
}

SwitchId choose_root(const Fabric& fabric, std::span<const SwitchId> members,
                     std::span<const std::uint32_t> levels) {
  const auto level_of = [&](SwitchId id) { return levels[id]; };
  const auto lowest = level_of(std::ranges::min(members, {}, level_of));
  std::vector<SwitchId> candidates;
  std::ranges::copy_if(members, std::back_inserter(candidates),
                       [&](SwitchId id) { return level_of(id) == lowest; });
  return most_central(fabric, candidates, members);
}

}  // namespace bugle::fabric
