#pragma once

#include <functional>
#include <string>
#include <vector>

#include "daemon/pmi/exchange.hpp"
#include "runtime/job/share.hpp"
#include "runtime/os/hwloc.hpp"
#include "runtime/os/loop.hpp"

namespace bugle::pmi {

// What OpenPMIx needs of a job with ranks on this host.
class PmixJob : public RankEvents {
 public:
  virtual const Share& share() const = 0;
  // `release` lets a rank that has aborted exit.
  virtual void hold_after_abort(os::Task release) = 0;
  virtual void show(const std::string& topic, const std::string& text) = 0;
};

// The OpenPMIx server. A process has at most one, and keeps it until it exits. The library calls
// back on its own thread; everything here happens on the loop's.
class PmixServer {
 public:
  PmixServer(os::Loop& loop, Exchange& exchange, const os::Hwloc& hwloc,
             const std::string& host_name, const std::string& folder);

  // With no `job`, it has no ranks here.
  void add_job(const Share& share, const std::string& folder, PmixJob* job);
  void remove_job(const std::string& name);

  // How a rank finds this server. Only PMIX_RANK differs between the ranks of a job.
  Environment variables_for(const std::string& job, Rank rank) const;

  // What a rank of this host has published, once it has.
  void read_keys(const std::string& job, Rank rank, Reply reply);

  // Tells the ranks of `job` that a rank has died.
  void announce(const std::string& job, const RankOfJob& gone);

 private:
  CpuSet all_cpus_;
};

}  // namespace bugle::pmi
