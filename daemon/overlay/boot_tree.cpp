#include "daemon/overlay/boot_tree.hpp"

#include <algorithm>

namespace bugle::overlay {

BootTree::BootTree(DaemonId self, DaemonId starter, std::uint32_t descendants,
                   std::uint32_t fan_out)
    : self_(self), starter_(starter), descendants_(descendants) {
  const auto count = std::min(descendants, fan_out);
  DaemonId first = self + 1;
  for (std::uint32_t branch = 0; branch < count; ++branch) {
    const auto size = descendants / count + (branch < descendants % count ? 1 : 0);
    branches_.push_back({first, size});
    first += size;
  }
}

DaemonId BootTree::next_hop(DaemonId to) const {
  if (const auto detour = detours_.find(to); detour != detours_.end()) return detour->second;
  if (to <= self_ || to > self_ + descendants_) return starter_;
  const auto after = std::partition_point(branches_.begin(), branches_.end(),
                                          [&](const auto& branch) { return branch.first <= to; });
  return std::prev(after)->first;
}

}  // namespace bugle::overlay
