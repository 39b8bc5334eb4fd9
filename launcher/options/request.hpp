#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "launcher/ras/allocation.hpp"
#include "launcher/rmaps/directives.hpp"
#include "runtime/job/environment.hpp"
#include "runtime/job/job.hpp"
#include "runtime/mca/settings.hpp"

namespace bugle::options {

struct AppRequest {
  std::vector<std::string> argv;
  std::optional<std::uint32_t> ranks;
  std::string wdir;        // as typed; empty for the launcher's own
  std::string path;        // folders, joined by ':', to search before PATH
  ras::HostSources hosts;  // its own, or else the job's
  // Set for its ranks on every host: -x, -genv, -env, and the MPI library's --mca parameters.
  Environment variables;
  bool inherit_environment = true;  // false: only `variables` (-envnone, -envlist)
  std::string process_set = {};
};

// In a pattern, %r is the rank, %g the job, %h the host's name, %p the host's index, %t the time,
// %s "stdout" or "stderr", and %% a percent sign. %R is the rank with zeros in front, as wide as
// the job's size in digits, and %e the whole seconds since the start. %g counts a launch's jobs
// from 1, and %G from 0.
struct OutputRequest {
  std::string line_prefix;  // pattern
  std::string stdout_file;  // pattern; empty for none
  std::string stderr_file;
  bool copy_to_terminal = false;  // what goes to a file also goes to Bugle's own streams
  bool merge_stderr = false;
};

enum class InputTo : std::uint8_t { one_rank, all, none };

// Everything that the user asked for, in whichever launcher's spelling.
struct Request {
  std::vector<AppRequest> apps;
  mca::Settings settings;
  rmaps::Directives placement;
  OutputRequest output;
  InputTo input_to = InputTo::one_rank;
  Rank input_rank = 0;
  std::optional<std::chrono::seconds> timeout;
  bool stack_traces = false;
  OnDeath on_death = OnDeath::end_job;
  std::optional<std::uint32_t> universe_size;
  std::string dvm_file;
  std::string topology_file;
  bool dry_run = false;
  bool json = false;
  bool display_map = false;      // to standard output
  bool report_bindings = false;  // to standard error
  bool timing = false;
  bool quiet = false;              // no notes
  std::vector<std::string> notes;  // for standard error, a line each
  std::string answer;              // --help, --version: print this and do nothing else
};

constexpr auto dvm_program = "bugle-dvm";

// `words` starts with the name that Bugle was called by. Bad input is an Error.
Request parse(const std::vector<std::string>& words, const Environment& environment,
              const std::filesystem::path& prefix);

}  // namespace bugle::options
