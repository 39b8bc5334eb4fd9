#include "daemon/ranks/keeper_link.hpp"

#include <poll.h>
#include <sys/wait.h>

#include <csignal>
#include <cstring>

#include "runtime/os/host_name.hpp"

namespace bugle::ranks {

KeeperLink::KeeperLink(os::Loop& loop, Peer peer, Events events)
    : peer_(std::move(peer)), events_(std::move(events)), reports_(loop, std::move(peer_.reports)) {
  reports_.when_readable([this] { read(); });
}

void KeeperLink::send(const Order& order) {
  if (fault_) throw Error(*fault_);
  send_order(peer_.orders.get(), order);
}

void KeeperLink::spawn(const Order& order, RankEvents events) {
  send(order);
  ordered_.push_back(std::move(events));
}

void KeeperLink::await_starts(std::chrono::steady_clock::time_point deadline) {
  while (reports_ && !is_dismissed_ && !ordered_.empty()) {
    pollfd reports{reports_.fd(), POLLIN, 0};
    const auto left =
        std::chrono::ceil<std::chrono::milliseconds>(deadline - std::chrono::steady_clock::now());
    if (::poll(&reports, 1, std::max(static_cast<int>(left.count()), 0)) != 1) return;
    const auto bytes = os::read_some(reports_.fd()).value_or("");
    if (bytes.empty()) return;
    take(bytes);
  }
}

void KeeperLink::dismiss() {
  is_dismissed_ = true;
  peer_.orders.close();
  if (reports_ && peer_.pid != 0) ::kill(peer_.pid, SIGCONT);
}

void KeeperLink::retire(os::Task on_exit) {
  if (!reports_) return on_exit();
  on_retired_ = std::move(on_exit);
  dismiss();
}

// A job's keeper holds its end until it exits, and may have been reaped already.
bool KeeperLink::await_exit() {
  while (reports_) {
    pollfd reports{reports_.fd(), POLLIN, 0};
    ::poll(&reports, 1, -1);
    const auto bytes = os::read_some(reports_.fd());
    if (bytes && bytes->empty()) {
      reports_.close();
      if (peer_.pid != 0) ::waitpid(peer_.pid, nullptr, 0);
    }
    take(bytes.value_or(""));
  }
  return has_cleaned_up_;
}

void KeeperLink::read() {
  const auto bytes = os::read_some(reports_.fd());
  if (bytes && bytes->empty()) return on_closed();
  reports_.when_readable([this] { read(); });
  take(bytes.value_or(""));
}

void KeeperLink::on_closed() {
  reports_.close();
  if (is_dismissed_) return on_retired_ ? on_retired_() : void();
  if (!fault_) fault_ = runtime_failure("{} on {} was killed", peer_.description, os::host_name());
  ordered_.clear();
  childless_ = true;
  events_.lost(*fault_);
}

void KeeperLink::take(std::string_view bytes) {
  unread_ += bytes;
  std::size_t taken = 0;
  for (Report report{}; unread_.size() - taken >= sizeof report; taken += sizeof report) {
    std::memcpy(&report, unread_.data() + taken, sizeof report);
    take(report);
  }
  unread_.erase(0, taken);
}

void KeeperLink::take(const Report& report) {
  if (report.kind == Report::Kind::born && peer_.pid == 0) {
    peer_.pid = report.process.pid;
    if (peer_.pid == 0)
      fault_ = runtime_failure("cannot start a keeper: {}", os::explain(report.process.error));
  } else if (report.kind == Report::Kind::done) {
    has_cleaned_up_ = true;
  } else if (is_dismissed_) {
    // Its ranks are of no more interest.
  } else if (report.kind == Report::Kind::spawned) {
    auto events = std::move(ordered_.front());
    ordered_.pop_front();
    if (report.process.error == 0) {
      childless_ = false;
      running_[report.process.pid] = std::move(events.exited);
    }
    events.spawned(report.process);
  } else if (report.kind == Report::Kind::exited) {
    auto rank = running_.extract(report.process.pid);
    if (rank) rank.mapped()(report.wait_status);
    if (WIFSTOPPED(report.wait_status)) running_.insert(std::move(rank));
  } else {
    childless_ = true;
    events_.childless();
  }
}

}  // namespace bugle::ranks
