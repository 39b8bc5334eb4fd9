#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "runtime/job/job.hpp"

namespace bugle {

// A job as one of its hosts sees it.
class Share {
 public:
  // Nothing if that daemon has no ranks of the job.
  static std::optional<Share> of(Job job, DaemonId daemon);

  // With no ranks, and so no host or layout.
  static Share of_stranger(Job job) { return {std::move(job), max_hosts}; }

  const Job& job() const { return job_; }
  std::uint32_t size() const { return static_cast<std::uint32_t>(host_of_rank_.size()); }
  const std::vector<HostIndex>& host_of_rank() const { return host_of_rank_; }
  DaemonId daemon_of(Rank rank) const { return job_.hosts.at(host_of_rank_.at(rank)).daemon; }
  std::uint32_t app_of(Rank rank) const;
  Rank first_rank_of(std::uint32_t app) const { return app_starts_.at(app); }

  HostIndex host() const { return host_; }
  const std::string& host_name() const { return job_.hosts[host_].name; }
  const Layout& layout() const { return job_.layouts.at(job_.hosts[host_].layout); }

  // Ascending. A rank's place here is its local rank.
  const std::vector<Rank>& ranks() const { return ranks_; }

 private:
  Share(Job job, HostIndex host);

  Job job_;
  HostIndex host_;
  std::vector<HostIndex> host_of_rank_;
  std::vector<Rank> app_starts_;
  std::vector<Rank> ranks_;
};

}  // namespace bugle
