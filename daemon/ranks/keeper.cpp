#include "daemon/ranks/keeper.hpp"

#include <sys/prctl.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>

#include "daemon/ranks/keeper_process.hpp"
#include "runtime/os/this_process.hpp"

namespace bugle::ranks {
namespace {

constexpr auto description = "bugle-keeper, the parent of the ranks,";

KeeperLink::Peer fork_keeper(const Session& session) {
  auto orders = os::make_socket_pair();
  auto reports = os::make_pipe();
  const auto reserved = reserve_pmi_fd();
  ::prctl(PR_SET_CHILD_SUBREAPER, 1);
  const pid_t pid = ::fork();
  if (pid < 0) throw os::system_failure("start the keeper");
  if (pid == 0) run_keeper({orders.theirs.get(), reports.writer.get(), reserved.get()}, session);
  return {description, pid, reserved.get(), std::move(orders.ours), std::move(reports.reader)};
}

KeeperLink::Peer order_keeper(KeeperLink& host, const Session& session) {
  auto orders = os::make_socket_pair();
  auto reports = os::make_pipe();
  Order order;
  order.kind = Order::Kind::keeper;
  order.command.argv = {session.folder, session.shared_memory};
  auto& [their_orders, their_reports, unused, also_unused] = order.descriptors;
  their_orders = std::move(orders.theirs);
  their_reports = std::move(reports.writer);
  unused = os::open_null();
  also_unused = os::open_null();
  host.send(order);
  return {description, 0, host.pmi_fd(), std::move(orders.ours), std::move(reports.reader)};
}

}  // namespace

Keeper::Keeper(os::Loop& loop, const Session& session, Tasks tasks,
               const KeeperLink::Events& events)
    : session_(session), is_the_hosts_(true) {
  links_.emplace_back(loop, fork_keeper(session), events);
  // Only now: the keeper, and so the ranks, have the user's own limit.
  os::allow_many_descriptors();
  for (auto& task : tasks) links_.emplace_back(loop, std::move(task), events);
  create_session();
}

Keeper::Keeper(os::Loop& loop, Keeper& host, const Session& session,
               const KeeperLink::Events& events)
    : session_(session), is_the_hosts_(false) {
  links_.emplace_back(loop, order_keeper(host.links_.front(), session), events);
  create_session();
}

void Keeper::create_session() try { hold_ = session_.create(); } catch (const Error&) {
  dismiss();
  await_exit();
  throw;
}

bool Keeper::childless() const { return std::ranges::all_of(links_, &KeeperLink::childless); }

void Keeper::await_starts() {
  const auto deadline =
      std::chrono::steady_clock::now() + std::chrono::seconds(1);  // an exec can hang
  for (auto& link : links_) link.await_starts(deadline);
}

std::vector<os::Process> Keeper::descendants() const {
  std::vector<pid_t> parents;
  for (const auto& link : links_) {
    if (link.pid() != 0) parents.push_back(link.pid());
  }
  return os::descendants(parents);
}

// They are known by their variables, or by having none, as in the midst of an exec. It looks until
// it finds no more, since they may fork.
void Keeper::kill_orphans(const std::set<pid_t>& agents) const {
  // A keeper's orphans come to this process, and a task's to one of the scheduler's or to init.
  const bool are_below = links_.size() == 1;
  std::set<pid_t> killed{links_.front().pid()};
  for (bool found_more = true; std::exchange(found_more, false);) {
    std::set<pid_t> spared;  // other keepers, agents, and their descendants
    for (const auto& process : os::descendants({are_below ? ::getpid() : 0})) {
      const auto variables = os::variables_of(process.pid);
      const bool is_ours =
          killed.contains(process.parent) ||
          (variables &&
           value_of(*variables, "BUGLE_SESSION").starts_with(session_.folder.native()));
      const bool is_anothers = process.name == keeper_name || agents.contains(process.pid) ||
                               spared.contains(process.parent);
      if (!is_ours && is_anothers) {
        spared.insert(process.pid);
      } else if ((is_ours || (are_below && variables == Environment{})) &&
                 killed.insert(process.pid).second) {
        ::kill(process.pid, SIGKILL);
        found_more = true;
      }
    }
  }
}

bool Keeper::has_lost_a_task() const {
  return std::any_of(links_.begin() + 1, links_.end(), std::mem_fn(&KeeperLink::is_lost));
}

void Keeper::retire(os::Task done) {
  is_the_hosts_ ? done() : links_.front().retire(std::move(done));
}

void Keeper::dismiss() {
  for (auto& link : links_) link.dismiss();
}

}  // namespace bugle::ranks
