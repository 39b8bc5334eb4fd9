#include "daemon/ranks/process_groups.hpp"

#include <unistd.h>

#include <csignal>

#include "runtime/os/processes.hpp"

namespace bugle::ranks {

void ProcessGroups::add(Rank rank, pid_t pid) {
  running_[rank] = pid;
  const pid_t group = ::getpgid(pid);
  groups_.insert(group > 0 ? group : pid);
  if (terminating())
    ::kill(group == pid ? -pid : pid, terminating_with_ == SIGCONT ? SIGTERM : terminating_with_);
}

void ProcessGroups::remove(Rank rank) {
  running_.erase(rank);
  if (terminating() && running_.empty()) mind_orphans();
}

// A group whose rank has exited, or that a rank shares with a terminal or a scheduler's task, may
// hold strangers. There only the keeper's descendants are signalled, one by one.
void ProcessGroups::signal(int number, bool from_terminal) const {
  std::set<pid_t> ranks;
  std::set<pid_t> reached;
  if (from_terminal) reached.insert(::getpgrp());
  for (const auto& [rank, pid] : running_) {
    ranks.insert(pid);
    if (::kill(-pid, number) == 0) reached.insert(pid);
  }
  if (!from_terminal && reached.size() == running_.size() && reached == groups_) return;
  for (const auto& process : keeper_.descendants()) {
    const bool is_due = groups_.contains(process.group) || ranks.contains(process.pid);
    if (is_due && !reached.contains(process.group)) ::kill(process.pid, number);
  }
}

void ProcessGroups::terminate(int number, std::chrono::milliseconds grace, bool from_terminal) {
  for (const auto& [rank, pid] : running_) {
    const auto process = os::read_process(pid);
    if (!terminating() && (!process || process->is_exiting)) already_dying_.insert(rank);
  }
  terminating_with_ = number;
  signal(number, from_terminal);
  signal(SIGCONT);
  if (running_.empty()) mind_orphans();
  grace_.start(grace, [this] { kill_all(); });
}

// Finding them means reading all of /proc, and mostly the keeper is about to say that none is left.
void ProcessGroups::mind_orphans() {
  orphans_.start(std::chrono::milliseconds(20), [this] { terminate_orphans(); });
}

// Those that the signal missed, or that ignore it as a shell's background jobs do SIGINT, would
// otherwise sit out the whole grace.
void ProcessGroups::terminate_orphans() const {
  for (const auto& process : keeper_.descendants()) {
    if (!groups_.contains(process.group) ||
        (process.ignored_signals & mask_of({terminating_with_})) != 0) {
      ::kill(process.pid, SIGTERM);
      ::kill(process.pid, SIGCONT);
    }
  }
}

// Again and again, since a process can fork between the look and the kill.
void ProcessGroups::kill_all() {
  for (const auto& process : keeper_.descendants()) ::kill(process.pid, SIGKILL);
  grace_.start(std::chrono::milliseconds(100), [this] { kill_all(); });
}

}  // namespace bugle::ranks
