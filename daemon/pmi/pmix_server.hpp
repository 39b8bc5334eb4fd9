#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "daemon/pmi/rank_events.hpp"
#include "runtime/job/share.hpp"
#include "runtime/os/hwloc.hpp"
#include "runtime/os/loop.hpp"

namespace bugle::pmi {

// Given opaque data, or nothing if the request failed.
using Reply = std::function<void(const std::optional<std::string>&)>;

// What OpenPMIx cannot do within one host.
class PmixJob : public RankEvents {
 public:
  // No `ranks` means all of them.
  virtual void fence(const std::vector<Rank>& ranks, const std::string& bytes, Reply reply) = 0;
  virtual void fetch(Rank rank, Reply reply) = 0;
  // `release` lets a rank that has aborted exit.
  virtual void hold_after_abort(os::Task release) = 0;
  virtual void show(const std::string& topic, const std::string& text) = 0;
};

// The OpenPMIx server. A process has at most one, and keeps it until it exits. The library calls
// back on its own thread; everything here happens on the loop's.
class PmixServer {
 public:
  PmixServer(os::Loop& loop, const os::Hwloc& hwloc, const std::string& host_name,
             const std::string& folder);

  void add_job(const Share& share, const std::string& folder, PmixJob& job);
  void remove_job(const std::string& name);

  // How a rank finds this server. Only PMIX_RANK differs between the ranks of a job.
  Environment variables_for(const std::string& job, Rank rank) const;

  // What a rank of this host has published, once it has.
  void read_keys(const std::string& job, Rank rank, Reply reply);

 private:
  struct Callbacks;

  os::Loop& loop_;
  CpuSet all_cpus_;
  std::map<std::string, PmixJob*> jobs_;
};

}  // namespace bugle::pmi
