#include "daemon/ranks/keeper_process.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "daemon/ranks/keeper_protocol.hpp"
#include "runtime/bytes.hpp"
#include "runtime/os/processes.hpp"
#include "runtime/os/signals.hpp"

namespace bugle::ranks {
namespace {

// As a child of the daemon, so that this keeper's own descendants remain those of one job.
void fork_sibling(const Order& order, int pmi_fd) {
  const KeeperEnds ends{order.descriptors[0].get(), order.descriptors[1].get(), pmi_fd};
  const auto pid = ::syscall(SYS_clone, CLONE_PARENT | SIGCHLD, 0, 0, 0, 0);
  if (pid > 0) return;
  const auto born = pid == 0 ? os::Spawned{::getpid()} : os::Spawned{0, errno};
  os::write_all(ends.reports, bytes_of(Report{Report::Kind::born, born}));
  if (pid == 0) run_keeper(ends, {order.command.argv.at(0), order.command.argv.at(1)});
}

class Service {
 public:
  Service(const KeeperEnds& ends, std::function<os::Spawned(const Order&)> start)
      : ends_(ends), start_(std::move(start)) {}

  void run() {
    ::fcntl(ends_.reports, F_SETFL, O_NONBLOCK);
    while (true) {
      std::array<pollfd, 3> ready{{{ends_.orders, POLLIN, 0},
                                   {signals_.get(), POLLIN, 0},
                                   {unsent_.empty() ? -1 : ends_.reports, POLLOUT, 0}}};
      ::poll(ready.data(), ready.size(), -1);
      // Orders first, so that the daemon is woken once for a batch of them.
      if (ready[0].revents != 0) {
        if (!obey()) return;
      } else {
        if (ready[1].revents != 0) reap();
        flush();
      }
    }
  }

 private:
  bool obey() {
    const auto order = receive_order(ends_.orders);
    if (!order) return false;
    if (order->kind == Order::Kind::keeper) {
      fork_sibling(*order, ends_.pmi_fd);
    } else {
      report({Report::Kind::spawned, start_(*order)});
    }
    return true;
  }

  void reap() {
    os::read_some(signals_.get());
    const bool any_left = os::reap_children(
        [this](pid_t pid, int wait_status) {
          report({Report::Kind::exited, {pid}, wait_status});
        },
        WUNTRACED);
    if (!any_left) report({Report::Kind::childless, {}});
  }

  void report(const Report& report) { unsent_ += bytes_of(report); }

  void flush() {
    const auto count = unsent_.empty() ? 0 : ::write(ends_.reports, unsent_.data(), unsent_.size());
    if (count > 0) unsent_.erase(0, count);
  }

  KeeperEnds ends_;
  std::function<os::Spawned(const Order&)> start_;
  // All of them: whether a signal ends the job is for the daemon to say.
  os::Descriptor signals_ = os::divert_signals(~SignalMask{0});
  std::string unsent_;
};

}  // namespace

os::Descriptor reserve_pmi_fd() { return os::duplicate(os::open_null().get(), 10); }

void keep_ranks(const KeeperEnds& ends, const std::function<os::Spawned(const Order&)>& obey) {
  ::prctl(PR_SET_CHILD_SUBREAPER, 1);
  try {
    os::close_private_descriptors(std::array{ends.orders, ends.reports, ends.pmi_fd});
    Service(ends, obey).run();
  } catch (const std::exception& error) {
    os::write_all(STDERR_FILENO, fmt::format("bugle-keeper: {}\n", error.what()));
  }
  os::end_descendants();
}

void run_keeper(const KeeperEnds& ends, const Session& session) {
  ::setpgid(0, 0);  // out of reach of a kill aimed at the launcher's group
  ::prctl(PR_SET_NAME, keeper_name);
  os::Descriptor hold;
  keep_ranks(ends, [&](const Order& order) {
    if (!hold) hold = session.hold();
    const auto& [in, out, err, pmi] = order.descriptors;
    return os::spawn(order.command, {{in.get(), STDIN_FILENO},
                                     {out.get(), STDOUT_FILENO},
                                     {err.get(), STDERR_FILENO},
                                     {pmi.get(), ends.pmi_fd}});
  });
  session.remove();
  os::write_all(ends.reports, bytes_of(Report{Report::Kind::done, {}}));
  ::_exit(EXIT_SUCCESS);
}

}  // namespace bugle::ranks
