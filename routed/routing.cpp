#include "routed/routing.hpp"

#include <algorithm>
#include <utility>

#include "routed/shape.hpp"

namespace bugle::routed {

Routing::Routing(const mca::Settings& settings, Membership membership)
    : membership_(std::move(membership)) {
  auto selected = framework.select(settings, Context{membership_.count});
  component_ = std::move(selected.name);
  shape_ = std::move(selected.module);
}

DaemonId Routing::next_hop(DaemonId from, DaemonId to) const {
  if (to == root_daemon) return parent(from);
  if (is_late(from) || (is_late(to) && from != root_daemon)) return parent(from);
  // The tree's links are open anyway, and one path between two daemons keeps messages in order.
  if (parent(to) == from || parent(from) == to) return to;
  // What is left of a route is a route, so leaving out its dead daemons cannot make a loop.
  DaemonId hop = shape_->next_hop(from, to);
  while (hop != to && is_dead(hop)) hop = shape_->next_hop(hop, to);
  return hop;
}

DaemonId Routing::parent(DaemonId daemon) const {
  if (is_late(daemon)) return root_daemon;
  while (daemon != root_daemon) {
    daemon = shape_->parent(daemon);
    if (!is_dead(daemon)) break;
  }
  return daemon;
}

std::vector<DaemonId> Routing::children(DaemonId daemon) const {
  std::vector<DaemonId> living;
  if (is_late(daemon)) return living;
  for (DaemonId late = 0; daemon == root_daemon && late < membership_.late; ++late) {
    if (!is_dead(membership_.count + late)) living.push_back(membership_.count + late);
  }
  for (const DaemonId child : shape_->children(daemon)) {
    if (is_dead(child)) {
      const auto orphans = children(child);
      living.insert(living.end(), orphans.begin(), orphans.end());
    } else {
      living.push_back(child);
    }
  }
  std::ranges::sort(living);
  return living;
}

}  // namespace bugle::routed
