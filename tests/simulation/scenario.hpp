#pragma once

#include <optional>
#include <string>
#include <vector>

#include "tests/simulation/cluster.hpp"

namespace bugle::simulation {

// What a launch costs besides its messages. docs/scale.md says where the figures come from.
struct Costs {
  Time agent = 12ms;         // the starter's processor time for one daemon
  Time login = 130ms;        // the wait until that daemon runs
  Time daemon = 13ms;        // to load the topology and PMIx
  Time per_host = 400ns;     // at every daemon, to read the Roster and the Launch
  Time per_job_rank = 13us;  // at every daemon, to register the job with PMIx
  Time per_own_rank = 1ms;   // the wait while the keeper starts it
  Time spread = 5ms;         // at most, between hosts, in each stage of the ranks' work
};

enum class Fault {
  none,
  daemon_killed,
  host_falls_silent,
  daemon_never_reports,
  launcher_killed,
  rank_fails,
  rank_skips_init,
  rank_outlasts_timeout,
  rank_outlasts_sigkill,  // after two signals to the launcher
};

// Every host has ranks, the launcher's too.
struct Scenario {
  std::uint32_t daemons = 1;
  std::uint32_t ranks_per_host = 16;
  bool is_mpi = true;           // one fence with keys, and one without
  std::uint32_t key_bytes = 0;  // of each rank
  mca::Settings settings;
  std::optional<std::uint32_t> fan_out;  // of the boot tree, if not ssh's
  Conditions conditions;
  Costs costs;
  std::uint32_t seed = 1;

  Fault fault = Fault::none;
  DaemonId victim = root_daemon;
  Time moment{};
};

struct Outcome {
  std::optional<int> status;  // none if the launcher never ended by itself
  std::vector<std::string> said;
  std::uint32_t hosts_that_succeeded = 0;
  std::uint32_t daemons_left = 0;
  bool left_a_fence_early = false;

  Time launched{};   // when every host has started its ranks
  Time key_fence{};  // from the last host in to the last host out
  Time empty_fence{};
  Time ended{};
  Time processor_time{};  // of all hosts
  Traffic busiest;        // the most of each at any one daemon
  Traffic launcher;
};

std::string host_name(DaemonId daemon);

// The router, allgather, merger, boot tree, roll call, lifecycle and codec are the real ones. What
// joins them in Daemon, Branches, LocalJob and Launch does I/O, and is modelled.
Outcome simulate(const Scenario& scenario);

}  // namespace bugle::simulation
