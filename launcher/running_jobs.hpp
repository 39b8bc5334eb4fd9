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

  // Returns whether that was the job's last host.
  bool finish(JobId job, DaemonId daemon) {
    hosts_.at(job).erase(daemon);
    if (!hosts_.at(job).empty()) return false;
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
};

}  // namespace bugle::launcher
