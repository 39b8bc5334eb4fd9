#pragma once

#include <chrono>
#include <map>
#include <set>

#include "daemon/pmi/wire_up.hpp"
#include "daemon/ranks/process_groups.hpp"
#include "daemon/ranks/rank_streams.hpp"

namespace bugle::ranks {

// Judges how each of a job's ranks on this host has ended, and reports what the launcher must know.
//
// A rank may be only a wrapper, such as setsid. The child that it leaves its PMI socket is its
// heir, and the rank is judged when that has ended.
class Outcomes {
 public:
  struct Job {
    const pmi::Services& services;
    const Share& share;
    const Keeper& keeper;
    const ProcessGroups& groups;
    pmi::WireUp& wire_up;
    RankStreams& streams;
  };

  explicit Outcomes(const Job& job) : job_(job) {}

  void on_exited(Rank rank, int wait_status);
  void on_heir_ended(Rank rank);
  void on_awaited_in_vain(Rank rank);

  void fail(wire::RankFailed failure);
  void fail(Rank rank, const Error& error);

  // Whether a failure here is about to end the job.
  bool is_fatal() const { return !fatal_causes_.empty(); }

  bool has_joined_heir() const;
  void judge_heirs();
  void forget_heirs() { heirs_.clear(); }

 private:
  bool has_heir(Rank rank);
  void watch_heir(Rank rank, std::chrono::seconds waited);
  bool runs_mpi_program(Rank rank);
  void judge(Rank rank, int wait_status);
  JobId id() const { return job_.share.job().id; }
  bool goes_on() const { return job_.share.job().on_death != OnDeath::end_job; }

  Job job_;
  std::map<Rank, os::Timer> heirs_;
  std::map<Rank, pid_t> mpi_programs_;
  std::set<wire::Cause> fatal_causes_;
  bool reported_absence_ = false;
};

}  // namespace bugle::ranks
