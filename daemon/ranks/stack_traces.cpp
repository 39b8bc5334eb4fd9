#include "daemon/ranks/stack_traces.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "runtime/text/words.hpp"

namespace bugle::ranks {
namespace {

constexpr std::size_t max_running = 4;

bool is_mpi_call(const std::string& frame) {
  const auto name = text::lower_case(frame.substr(0, 5));
  return name.starts_with("mpi_") || name == "pmpi_";
}

}  // namespace

std::string read_stack(std::string_view gdb_output) {
  const auto lines = text::split(gdb_output, "\n");
  std::vector<std::string> frames;
  for (const std::string_view line : lines) {
    if (!line.starts_with('#')) continue;
    const std::string frame(text::trim(line.substr(std::min(line.find(' '), line.size()))));
    if (is_mpi_call(frame)) frames.clear();
    frames.push_back(frame);
  }
  if (!frames.empty()) return fmt::to_string(fmt::join(frames, "\n"));
  return lines.empty() ? "no stack: gdb is not installed there"
                       : "no stack: gdb said " + lines.front();
}

StackTraces::StackTraces(os::Loop& loop, std::map<Rank, pid_t> processes,
                         const Environment& environment, std::function<void(Stacks)> done)
    : loop_(loop),
      waiting_(std::move(processes)),
      gdb_(os::find_program("gdb", value_of(environment, "PATH"), "")),
      done_(std::move(done)) {
  start_more();
}

void StackTraces::start_more() {
  auto heritage = os::own_heritage();
  heritage.blocked_signals = 0;  // gdb waits for SIGCHLD
  while (running_.size() < max_running && !waiting_.empty()) {
    const auto next = waiting_.extract(waiting_.begin());
    const os::Command command{gdb_,
                              {"gdb", "-batch", "-nx", "-iex", "set auto-load off", "-iex",
                               "set print address off", "-iex", "set print frame-arguments none",
                               "-p", std::to_string(next.mapped()), "-ex", "backtrace 200"},
                              "",
                              "",
                              heritage};
    running_.try_emplace(next.key(), loop_, command,
                         [this, rank = next.key()](const std::string& output) {
                           stacks_[read_stack(output)].push_back(rank);
                           running_.erase(rank);
                           start_more();
                           if (running_.empty()) done_(std::move(stacks_));
                         });
  }
}

}  // namespace bugle::ranks
