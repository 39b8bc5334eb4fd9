#include "daemon/ranks/keeper.hpp"

#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>

#include "daemon/ranks/keeper_process.hpp"
#include "runtime/os/processes.hpp"
#include "runtime/os/this_process.hpp"

namespace bugle::ranks {
namespace {

// Above the descriptors that shell scripts name for themselves.
constexpr int lowest_pmi_fd = 10;

}  // namespace

Keeper::Keeper(os::Loop& loop, Session session, os::Task on_childless) try
    : session_(session), on_childless_(std::move(on_childless)) {
  auto orders = os::make_socket_pair();
  auto reports = os::make_pipe();
  const auto reserved = os::duplicate(os::open_null().get(), lowest_pmi_fd);
  pmi_fd_ = reserved.get();
  ::prctl(PR_SET_CHILD_SUBREAPER, 1);
  pid_ = ::fork();
  if (pid_ < 0) throw os::system_failure("start the keeper");
  if (pid_ == 0) run_keeper({orders.theirs.get(), reports.writer.get(), pmi_fd_}, session_);

  // Only now: the keeper, and so the ranks, have the user's own limit.
  os::allow_many_descriptors();
  orders_ = std::move(orders.ours);
  reports_ = os::Watch(loop, std::move(reports.reader));
  reports_.when_readable([this] { read(); });
} catch (...) {
  session.remove();
}

void Keeper::spawn(const Order& order, Events events) {
  send_order(orders_.get(), order);
  ordered_.push_back(std::move(events));
}

void Keeper::read() {
  const auto bytes = os::read_some(reports_.fd());
  if (bytes && bytes->empty()) {
    throw runtime_failure("bugle-keeper, the parent of the ranks on {}, was killed",
                          os::host_name());
  }
  reports_.when_readable([this] { read(); });
  unread_ += bytes.value_or("");
  std::size_t taken = 0;
  for (Report report{}; unread_.size() - taken >= sizeof report; taken += sizeof report) {
    std::memcpy(&report, unread_.data() + taken, sizeof report);
    take(report);
  }
  unread_.erase(0, taken);
}

void Keeper::take(const Report& report) {
  if (report.kind == Report::Kind::spawned) {
    auto events = std::move(ordered_.front());
    ordered_.pop_front();
    if (report.process.error == 0) {
      childless_ = false;
      running_[report.process.pid] = std::move(events.exited);
    }
    events.spawned(report.process);
  } else if (report.kind == Report::Kind::exited) {
    if (const auto rank = running_.extract(report.process.pid)) rank.mapped()(report.wait_status);
  } else {
    childless_ = true;
    on_childless_();
  }
}

void Keeper::clean_up() {
  orders_.close();
  reports_.close();
  int wait_status = -1;
  if (::waitpid(pid_, &wait_status, WNOHANG) == 0) {
    ::kill(pid_, SIGCONT);
    ::waitpid(pid_, &wait_status, 0);
  }
  if (wait_status == 0) return;
  // It was killed, so its orphans came to this process.
  os::end_descendants();
  session_.remove();
}

}  // namespace bugle::ranks
