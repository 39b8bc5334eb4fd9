#include "routed/shape.hpp"

#include <algorithm>

namespace bugle::routed {

DaemonId Shape::next_hop(DaemonId from, DaemonId to) const {
  for (DaemonId below = to; below > from;) {
    const DaemonId above = parent(below);
    if (above == from) return below;
    below = above;
  }
  return parent(from);
}

std::vector<DaemonId> Shape::daemons_among(std::uint64_t first, std::uint64_t length) const {
  std::vector<DaemonId> daemons;
  const auto end = std::min<std::uint64_t>(first + length, count_);
  for (auto number = std::max<std::uint64_t>(first, root_daemon + 1); number < end; ++number) {
    daemons.push_back(static_cast<DaemonId>(number));
  }
  return daemons;
}

}  // namespace bugle::routed
