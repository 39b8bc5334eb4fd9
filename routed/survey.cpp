#include "routed/survey.hpp"

#include <algorithm>
#include <map>
#include <vector>

namespace bugle::routed {
namespace {

class Surveyor {
 public:
  explicit Surveyor(const Routing& routing)
      : routing_(routing), linked_to_root_(routing.membership().count) {}

  // Returns the daemon whose route to `target` is the longest.
  DaemonId examine(DaemonId target) {
    if (links_.contains(target)) return target;
    const auto next = next_hops_to(target);
    const auto hops = count_hops(next, target);
    const auto farthest = std::ranges::max_element(hops);
    max_hops_ = std::max(max_hops_, *farthest);
    links_[target] = count_links(next, target);
    note_links_to_root(next);
    return static_cast<DaemonId>(farthest - hops.begin());
  }

  Survey survey() const {
    auto max_links = static_cast<std::uint32_t>(std::ranges::count(linked_to_root_, true));
    for (const auto& [daemon, links] : links_) {
      max_links = std::max(max_links, links + (linked_to_root_[daemon] ? 1 : 0));
    }
    return {max_hops_, max_links, static_cast<std::uint32_t>(links_.size())};
  }

 private:
  std::vector<DaemonId> next_hops_to(DaemonId target) const {
    std::vector<DaemonId> next(routing_.membership().count, target);
    for (DaemonId from = 0; from < next.size(); ++from) {
      if (from != target) next[from] = routing_.next_hop(from, target);
    }
    return next;
  }

  static std::vector<std::uint32_t> count_hops(const std::vector<DaemonId>& next, DaemonId target) {
    std::vector<std::uint32_t> hops(next.size());
    for (DaemonId from = 0; from < next.size(); ++from) {
      DaemonId at = from;
      std::uint32_t walked = 0;
      for (; at != target && hops[at] == 0; at = next[at]) ++walked;
      hops[from] = walked + hops[at];
    }
    return hops;
  }

  // Those with daemons other than the root. Whoever relays through one of these also reaches it in
  // a single hop, so one route each way shows a link.
  std::uint32_t count_links(const std::vector<DaemonId>& next, DaemonId target) const {
    std::uint32_t links = 0;
    for (DaemonId other = root_daemon + 1; other < next.size(); ++other) {
      if (other == target) continue;
      if (next[other] == target || routing_.next_hop(target, other) == other) ++links;
    }
    return links;
  }

  // Routes to the root climb the tree, so its other links show only in routes that cross it.
  void note_links_to_root(const std::vector<DaemonId>& next) {
    for (DaemonId from = root_daemon + 1; from < next.size(); ++from) {
      if (next[from] == root_daemon) linked_to_root_[from] = true;
    }
  }

  const Routing& routing_;
  std::uint32_t max_hops_ = 0;
  std::map<DaemonId, std::uint32_t> links_;  // of each daemon examined
  std::vector<bool> linked_to_root_;
};

}  // namespace

Survey survey(const Routing& routing, std::uint64_t max_routes) {
  const std::uint64_t count = routing.membership().count;
  Surveyor surveyor(routing);
  // In a tree, the longest route ends at the deepest daemon, and the most links are at the top.
  surveyor.examine(surveyor.examine(root_daemon));
  if (count > 1) surveyor.examine(root_daemon + 1);
  const auto samples = std::min(count, max_routes / count);
  for (std::uint64_t sample = 0; sample < samples; ++sample) {
    surveyor.examine(static_cast<DaemonId>(sample * count / samples));
  }
  return surveyor.survey();
}

}  // namespace bugle::routed
