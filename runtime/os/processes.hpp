#pragma once

#include <sys/types.h>

#include <chrono>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "runtime/job/environment.hpp"
#include "runtime/job/heritage.hpp"

namespace bugle::os {

struct Process {
  pid_t pid = 0;
  pid_t parent = 0;
  pid_t group = 0;
  std::string name;
  std::uint64_t cpu_ticks = 0;  // its own and its finished children's
  SignalMask ignored_signals = 0;
  bool is_exiting = false;
  SignalMask caught_signals = 0;
  bool is_mere_fork = false;  // with no exec since
};

std::optional<Process> read_process(pid_t pid);

// Those that it was started with; nothing if it hides them or has overwritten them.
std::optional<Environment> variables_of(pid_t pid);

// Whether it has mapped a file whose name starts so.
bool has_loaded(pid_t pid, std::string_view library);

// The inodes of those that it has open.
std::vector<ino_t> sockets_of(pid_t pid);

// Parents before their children. It reads all of /proc.
std::vector<Process> descendants(const std::vector<pid_t>& ancestors);

// Whether a child of this process exited within `patience`. SIGCHLD must be blocked.
bool wait_for_a_death(std::chrono::milliseconds patience);

// Kills and reaps this subreaper's descendants, however fast they fork. SIGCHLD must be blocked.
// Gives up after some seconds on those that cannot die.
void end_descendants();

// Collects every child that has exited, and with WUNTRACED hears of those that have stopped.
// Returns whether any is left.
bool reap_children(const std::function<void(pid_t, int wait_status)>& on_exit = {},
                   int options = 0);

// "SIGSEGV (Segmentation fault)"
std::string describe_signal(int signal);

}  // namespace bugle::os
