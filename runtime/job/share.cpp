#include "runtime/job/share.hpp"

#include <algorithm>
#include <numeric>

namespace bugle {

std::optional<Share> Share::of(Job job, DaemonId daemon) {
  for (HostIndex host = 0; host < job.hosts.size(); ++host) {
    if (job.hosts[host].daemon == daemon) return Share(std::move(job), host);
  }
  return std::nullopt;
}

Share::Share(Job job, HostIndex host)
    : job_(std::move(job)), host_(host), host_of_rank_(expand(job_.map)) {
  std::exclusive_scan(job_.app_sizes.begin(), job_.app_sizes.end(), std::back_inserter(app_starts_),
                      Rank{0});
  for (Rank rank = 0; rank < size(); ++rank) {
    if (host_of_rank_[rank] == host) ranks_.push_back(rank);
  }
}

std::uint32_t Share::app_of(Rank rank) const {
  return std::upper_bound(app_starts_.begin(), app_starts_.end(), rank) - app_starts_.begin() - 1;
}

}  // namespace bugle
