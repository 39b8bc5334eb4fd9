#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "runtime/job/ids.hpp"
#include "runtime/os/capture.hpp"

namespace bugle::ranks {

// From gdb's output, a line a frame, innermost first. The frames inside MPI are left out: they
// differ from moment to moment in ranks that wait for the same thing.
std::string read_stack(std::string_view gdb_output);

// Asks gdb where some ranks are, a few at a time.
class StackTraces {
 public:
  using Stacks = std::map<std::string, std::vector<Rank>>;

  // `done` runs from the loop, if there are any processes.
  StackTraces(os::Loop& loop, std::map<Rank, pid_t> processes, const Environment& environment,
              std::function<void(Stacks)> done);

 private:
  void start_more();

  os::Loop& loop_;
  std::map<Rank, pid_t> waiting_;
  std::string gdb_;
  std::function<void(Stacks)> done_;
  std::map<Rank, os::Capture> running_;
  Stacks stacks_;
};

}  // namespace bugle::ranks
