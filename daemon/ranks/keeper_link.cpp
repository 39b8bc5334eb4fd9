#include "daemon/ranks/keeper_link.hpp"

#include <sys/wait.h>

#include <cstring>

#include "runtime/os/this_process.hpp"

namespace bugle::ranks {

KeeperLink::KeeperLink(os::Loop& loop, Peer peer, os::Task on_childless)
    : peer_(std::move(peer)),
      on_childless_(std::move(on_childless)),
      reports_(loop, std::move(peer_.reports)) {
  reports_.when_readable([this] { read(); });
}

void KeeperLink::close() {
  peer_.orders.close();
  reports_.close();
}

void KeeperLink::spawn(const Order& order, RankEvents events) {
  send_order(peer_.orders.get(), order);
  ordered_.push_back(std::move(events));
}

void KeeperLink::read() {
  const auto bytes = os::read_some(reports_.fd());
  if (bytes && bytes->empty()) {
    throw runtime_failure("{} on {} was killed", peer_.description, os::host_name());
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

void KeeperLink::take(const Report& report) {
  if (report.kind == Report::Kind::spawned) {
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
    on_childless_();
  }
}

}  // namespace bugle::ranks
