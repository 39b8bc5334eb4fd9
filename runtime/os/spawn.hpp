#pragma once

#include <sys/types.h>

#include <cstdint>
#include <string>
#include <vector>

#include "runtime/job/environment.hpp"
#include "runtime/job/heritage.hpp"
#include "runtime/job/topology.hpp"

namespace bugle::os {

struct Command {
  std::string path;
  std::vector<std::string> argv;
  std::string environment;  // from as_block
  std::string folder;       // empty: the caller's
  Heritage heritage;
  CpuSet cpus;              // empty: the caller's
  pid_t process_group = 0;  // 0: a new one
  bool dies_with_parent = true;
  pid_t debugger = 0;  // whose descendants may attach to it, where Yama would forbid that
};

struct Redirection {
  int from;
  int to;
};

enum class SpawnStep : std::uint8_t { find, fork, prepare, enter_folder, bind, exec };

struct Spawned {
  pid_t pid = 0;
  int error = 0;  // errno of the step that failed
  SpawnStep step = SpawnStep::fork;
};

// Returns once the program runs or has failed to.
// Bugle installs no signal handlers, which is what makes sharing memory until exec safe.
Spawned spawn(const Command& command, const std::vector<Redirection>& redirections);

Heritage own_heritage();

// NAME=value entries, each ended by a NUL, so that two blocks join into one.
std::string as_block(const Environment& environment);
Environment from_block(const std::string& block);

// Searches like a shell in `folder`. An executable file if there is one, else any file of that
// name, else an empty string.
std::string find_program(const std::string& name, const std::string& search_path,
                         const std::string& folder);

}  // namespace bugle::os
