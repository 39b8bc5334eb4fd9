#include "daemon/ranks/process_groups.hpp"

#include <csignal>

#include "runtime/os/processes.hpp"

namespace bugle::ranks {

void ProcessGroups::add(Rank rank, pid_t pid) {
  running_[rank] = pid;
  if (!terminating()) return;
  warned_groups_.insert(pid);
  send(pid, terminating_with_);
}

void ProcessGroups::remove(Rank rank) {
  running_.erase(rank);
  if (terminating() && running_.empty()) terminate_orphans();
}

std::vector<Rank> ProcessGroups::running() const {
  std::vector<Rank> ranks;
  ranks.reserve(running_.size());
  for (const auto& [rank, pid] : running_) ranks.push_back(rank);
  return ranks;
}

// A rank may have moved to another group.
void ProcessGroups::send(pid_t leader, int number) const {
  if (shares_terminal_ || ::getpgid(leader) != leader) ::kill(leader, number);
  if (!shares_terminal_) ::kill(-leader, number);
}

void ProcessGroups::signal(int number) const {
  for (const auto& [rank, pid] : running_) send(pid, number);
}

void ProcessGroups::terminate(int number, std::chrono::milliseconds grace) {
  for (const auto& [rank, pid] : running_) {
    if (!warned_groups_.insert(pid).second) continue;
    const auto process = os::read_process(pid);
    if (!process || process->is_exiting) already_dying_.insert(rank);
  }
  terminating_with_ = number;
  signal(number);
  signal(SIGCONT);
  if (running_.empty()) terminate_orphans();
  grace_.start(grace, [this] { kill_all(); });
}

// Those that the signal missed, or that ignore it as a shell's background jobs do SIGINT, would
// otherwise sit out the whole grace.
void ProcessGroups::terminate_orphans() const {
  for (const auto& process : os::descendants(keeper_)) {
    if (!warned_groups_.contains(process.group) ||
        (process.ignored_signals & mask_of({terminating_with_})) != 0) {
      ::kill(process.pid, SIGTERM);
      ::kill(process.pid, SIGCONT);
    }
  }
}

// Again and again, since a process can fork between the look and the kill.
void ProcessGroups::kill_all() {
  signal(SIGKILL);
  for (const auto& process : os::descendants(keeper_)) ::kill(process.pid, SIGKILL);
  grace_.start(std::chrono::milliseconds(100), [this] { kill_all(); });
}

}  // namespace bugle::ranks
