#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "runtime/job/environment.hpp"
#include "runtime/job/heritage.hpp"
#include "runtime/job/ids.hpp"
#include "runtime/job/placement.hpp"
#include "runtime/job/rank_map.hpp"

namespace bugle {

// One program of a job.
struct App {
  std::vector<std::string> argv;
  std::string folder;
  bool folder_is_required = false;  // else a host that lacks it uses the login's
  std::string search_first;         // folders before PATH
  Environment variables;            // the user's explicit ones
  bool inherits_environment = true;
  std::string process_set = {};  // for MPI sessions
};

// What the user asked to run. The daemons see it before the job is placed, to survey its needs.
struct Programs {
  std::vector<App> apps;
  Environment environment;  // the user's, less what belongs to one host or login
};

// The environment that the user gave one program, over that of the host's own login.
Environment user_environment(const Programs& programs, const App& app, const Environment& login);

enum class InputMode : std::uint8_t {
  none,
  inherited,       // the rank is beside the launcher, and takes its standard input itself
  terminal_input,  // the same from a terminal, for which it joins the launcher's process group
  terminal,        // the same, and it writes to the terminal itself too
  relayed,
  relayed_from_terminal,  // to a pseudo-terminal, so that interpreters prompt
  relayed_to_all,
  tasks,  // each rank has the streams of the scheduler's task that runs it
};

constexpr bool shares_terminal(InputMode mode) {
  return mode == InputMode::terminal || mode == InputMode::terminal_input;
}
constexpr bool is_relayed_to_one(InputMode mode) {
  return mode == InputMode::relayed || mode == InputMode::relayed_from_terminal;
}

struct JobHost {
  std::string name;
  DaemonId daemon = 0;
  std::uint32_t layout = 0;
};

struct RankOfJob {
  std::string job;  // its name
  Rank rank = 0;
};

enum class OnDeath : std::uint8_t {
  end_job,
  go_on,           // the others are told, and the job succeeds if they do
  go_on_and_fail,  // the same, with the dead rank's status at the end
};

// All that a daemon needs to run its share of a job.
struct Job {
  JobId id = 0;
  std::string name;           // the PMIx namespace; unguessable
  std::string transport_key;  // keeps jobs apart on PSM networks
  Programs programs;
  Environment hints;
  Heritage heritage;

  std::vector<JobHost> hosts;  // those with ranks
  std::vector<Layout> layouts;
  std::vector<std::uint32_t> app_sizes;
  RankMap map;
  std::uint32_t universe_size = 0;

  InputMode input = InputMode::none;
  Rank input_rank = 0;
  bool merge_stderr = false;
  std::uint32_t output_window = 0;  // bytes that a host may send ahead of the reader

  OnDeath on_death = OnDeath::end_job;
  bool may_be_traced = false;
  std::vector<std::string> shared_addresses = {};  // that more than one host has

  std::optional<RankOfJob> parent = {};  // that spawned it
  Environment preset_keys = {};          // in its PMI store
};

std::uint32_t size_of(const Job& job);
std::set<std::string> process_sets_of(const Job& job);

}  // namespace bugle
