#include "routed/survey.hpp"

#include <algorithm>
#include <set>
#include <vector>

namespace bugle::routed {
namespace {

class Surveyor {
 public:
  explicit Surveyor(const Routing& routing) : routing_(routing) {}

  // Returns the daemon whose route to `target` is the longest.
  DaemonId examine(DaemonId target) {
    if (!examined_.insert(target).second) return target;
    const auto next = next_hops_to(target);
    const auto hops = count_hops(next, target);
    const auto farthest = std::ranges::max_element(hops);
    survey_.max_hops = std::max(survey_.max_hops, *farthest);
    survey_.max_links = std::max(survey_.max_links, count_links(next, target));
    ++survey_.examined;
    return static_cast<DaemonId>(farthest - hops.begin());
  }

  const Survey& survey() const { return survey_; }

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

  // A daemon that relays through another also reaches that one in a single hop.
  std::uint32_t count_links(const std::vector<DaemonId>& next, DaemonId target) const {
    std::uint32_t links = 0;
    for (DaemonId other = 0; other < next.size(); ++other) {
      if (other == target) continue;
      if (next[other] == target || routing_.next_hop(target, other) == other) ++links;
    }
    return links;
  }

  const Routing& routing_;
  std::set<DaemonId> examined_;
  Survey survey_;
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
