#pragma once

#include <span>
#include <vector>

#include "fabric/fabric.hpp"

namespace bugle::fabric {

// A spanning tree, and the order in which the switches joined it. A route that first moves to
// earlier switches, and then only to later ones, cannot take part in a credit loop. The tree's own
// paths are such routes, so they are a way out of any impasse.
class SpanningTree {
 public:
  // It grows breadth first, except that higher levels join as soon as they can. From a leaf of a
  // fat tree, that leaves the paths up and then down in order, and puts the turns from down to up
  // at that leaf, or where a cable is missing, at one more.
  SpanningTree(const Fabric& fabric, SwitchId root, std::span<const std::uint32_t> levels);

  const std::vector<SwitchId>& order() const { return order_; }
  std::uint32_t position(SwitchId id) const { return positions_[id]; }
  ChannelId to_parent(SwitchId id) const { return to_parent_[id]; }  // `none` for the root

  bool leads_back(const Channel& channel) const {
    return position(channel.to) < position(channel.from);
  }

 private:
  std::vector<SwitchId> order_;
  std::vector<std::uint32_t> positions_;
  std::vector<ChannelId> to_parent_;
};

// The tree's channel from each switch toward `target`.
std::vector<ChannelId> tree_paths_to(const Fabric& fabric, const SpanningTree& tree,
                                     SwitchId target);

// The most central of `members` that is on the lowest level among them.
SwitchId choose_root(const Fabric& fabric, std::span<const SwitchId> members,
                     std::span<const std::uint32_t> levels);

}  // namespace bugle::fabric
