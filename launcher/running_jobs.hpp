#pragma once

#include <algorithm>
#include <map>
#include <set>

#include "launcher/daemons.hpp"

namespace bugle::launcher {

// The jobs of one launch that still run, and the hosts on which they do.
class RunningJobs {
 public:
  using Hosts = std::map<JobId, std::set<DaemonId>>;
  using Send = std::function<void(DaemonId to, wire::Message)>;

  explicit RunningJobs(Send send) : send_(std::move(send)) {}

  const Hosts& hosts() const { return hosts_; }
  const std::string& name_of(JobId job) const { return names_.at(job); }

  bool uses(DaemonId daemon) const {
    return std::ranges::any_of(hosts_,
                               [&](const auto& job) { return job.second.contains(daemon); });
  }

  void add(const Job& job) {
    names_[job.id] = job.name;
    for (const auto& host : job.hosts) hosts_[job.id].insert(host.daemon);
  }

  // Returns whether that was the job's last host. The others hear of the first departure.
  bool finish(DaemonId daemon, const wire::HostFinished& finished) {
    const auto job = finished.job;
    hosts_.at(job).erase(daemon);
    if (!hosts_.at(job).empty()) {
      if (finished.departure && departed_.insert(job).second)
        send_(to_job, wire::RankLeft{job, *finished.departure});
      return false;
    }
    departed_.erase(job);
    hosts_.erase(job);
    names_.erase(job);
    return true;
  }

  // Sends the order once for each job.
  template <class Order>
  void tell(Order order, DaemonId to = to_job) const {
    for (const auto& [job, daemons] : hosts_) {
      order.job = job;
      send_(to, order);
    }
  }

 private:
  Send send_;
  Hosts hosts_;
  std::map<JobId, std::string> names_;
  std::set<JobId> departed_;
};

}  // namespace bugle::launcher
