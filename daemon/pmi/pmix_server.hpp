#pragma once

#include <functional>
#include <map>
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
  // A fence of the whole job has all of this host's ranks, or all that have not hung up. Returns
  // whether it may go on.
  virtual bool admit_fence(bool has_all, const Reply& reply) = 0;
  virtual const std::optional<wire::Departure>& departure() const = 0;
  virtual void show(const std::string& topic, const std::string& text) = 0;
};

// The OpenPMIx server. A process has at most one, and keeps it until it exits. The library calls
// back on its own thread; everything here happens on the loop's.
//
// Starting it costs as much as all the rest of a daemon, and only some programs use it. So the port
// is opened first, and the library takes it over when somebody calls.
class PmixServer {
 public:
  PmixServer(os::Loop& loop, Exchange& exchange, const os::Hwloc& hwloc, std::string host_name,
             std::string folder);

  // For when a call is sure to come. It does nothing a second time.
  void start();

  // With no `job`, it has no ranks here. The share must last until the job is removed.
  void add_job(const Share& share, const std::string& folder, PmixJob* job);
  void remove_job(const std::string& name);

  // How a rank finds this server, apart from its PMIX_RANK.
  Environment variables_for(const std::string& job) const;

  // What a rank of this host has published, once it has.
  void read_keys(const std::string& job, Rank rank, Reply reply);

  // Tells the ranks of `job` that a rank has died.
  void announce(const std::string& job, const RankOfJob& gone);

 private:
  void register_job(const Share& share, const std::string& folder);

  const os::Hwloc& hwloc_;
  std::string host_name_;
  std::string folder_;
  std::string name_;
  std::uint16_t port_ = 0;
  os::Watch listener_;                             // until the library has it
  std::map<std::string, os::Task> registrations_;  // that wait for the library, by job
  CpuSet all_cpus_;
};

}  // namespace bugle::pmi
