#include "daemon/ranks/keeper.hpp"

#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>

#include "daemon/ranks/keeper_process.hpp"
#include "runtime/os/this_process.hpp"

namespace bugle::ranks {
namespace {

KeeperLink::Peer fork_keeper(const Session& session) try {
  auto orders = os::make_socket_pair();
  auto reports = os::make_pipe();
  const auto reserved = reserve_pmi_fd();
  ::prctl(PR_SET_CHILD_SUBREAPER, 1);
  const pid_t pid = ::fork();
  if (pid < 0) throw os::system_failure("start the keeper");
  if (pid == 0) run_keeper({orders.theirs.get(), reports.writer.get(), reserved.get()}, session);
  return {"bugle-keeper, the parent of the ranks,", pid, reserved.get(), std::move(orders.ours),
          std::move(reports.reader)};
} catch (const Error&) {
  session.remove();
  throw;
}

}  // namespace

Keeper::Keeper(os::Loop& loop, const Session& session, Tasks tasks, const os::Task& on_childless)
    : session_(session) {
  links_.emplace_back(loop, fork_keeper(session), on_childless);
  // Only now: the keeper, and so the ranks, have the user's own limit.
  os::allow_many_descriptors();
  for (auto& task : tasks) links_.emplace_back(loop, std::move(task), on_childless);
}

bool Keeper::childless() const {
  return std::all_of(links_.begin(), links_.end(),
                     [](const auto& link) { return link.childless(); });
}

std::vector<os::Process> Keeper::descendants() const {
  std::vector<pid_t> parents;
  parents.reserve(links_.size());
  for (const auto& link : links_) parents.push_back(link.pid());
  return os::descendants(parents);
}

void Keeper::clean_up() {
  for (auto& link : links_) link.close();
  const pid_t pid = links_.front().pid();
  int wait_status = -1;
  if (::waitpid(pid, &wait_status, WNOHANG) == 0) {
    ::kill(pid, SIGCONT);
    ::waitpid(pid, &wait_status, 0);
  }
  if (wait_status == 0) return;
  // It was killed, so its orphans came to this process.
  os::end_descendants();
  session_.remove();
}

}  // namespace bugle::ranks
