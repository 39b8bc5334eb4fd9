#include "daemon/overlay/participants.hpp"

#include <algorithm>

namespace bugle::overlay {

Participants as_participants(std::vector<DaemonId> daemons) {
  std::sort(daemons.begin(), daemons.end());
  Participants ranges;
  for (const auto daemon : daemons) {
    if (ranges.empty() || daemon > ranges.back().first + ranges.back().count) {
      ranges.push_back({daemon, 1});
    } else {
      ranges.back().count = daemon - ranges.back().first + 1;
    }
  }
  return ranges;
}

Participants participants_of(const Job& job) {
  std::vector<DaemonId> daemons(job.hosts.size());
  std::ranges::transform(job.hosts, daemons.begin(), &JobHost::daemon);
  return as_participants(std::move(daemons));
}

bool takes_part(const Participants& participants, DaemonId daemon) {
  const auto range = std::ranges::partition_point(
      participants, [&](const auto& each) { return each.first + each.count <= daemon; });
  return range != participants.end() && range->first <= daemon;
}

std::uint32_t count_under(const routed::Routing& routing, DaemonId top,
                          const Participants& participants) {
  std::uint32_t count = takes_part(participants, top) ? 1 : 0;
  for (const auto child : routing.children(top)) count += count_under(routing, child, participants);
  return count;
}

}  // namespace bugle::overlay
