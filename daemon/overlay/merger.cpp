#include "daemon/overlay/merger.hpp"

#include <utility>

namespace bugle::overlay {
namespace {

constexpr JobId about_daemons = 0;

template <class... Kinds>
bool is(const wire::Report& report) {
  return (std::holds_alternative<Kinds>(report.news) || ...);
}

}  // namespace

Merger::Merger(Router& router, SetAlarm set_alarm, Router::Deliver launcher)
    : router_(router), set_alarm_(std::move(set_alarm)), launcher_(std::move(launcher)) {
  if (!launcher_) batches_[about_daemons].hosts = 1 + router.boot_tree().descendants();
}

void Merger::expect(JobId job, const Participants& participants) {
  if (launcher_) return;
  const auto hosts = count_under(router_.routing(), router_.self(), participants);
  if (hosts > 0) batches_[job].hosts = hosts;
}

void Merger::hurry(JobId job) {
  const auto batch = batches_.find(job);
  if (batch == batches_.end()) return;
  batch->second.hold = hurried_hold;
  update_alarm();
}

void Merger::add(wire::Reports reports) {
  const auto batch = batches_.find(reports.job);
  if (batch == batches_.end()) return pass_up(std::move(reports));
  bool may_wait = true;
  for (auto& report : reports.reports)
    may_wait = hold(batch->second, std::move(report)) && may_wait;
  if (!may_wait) release(batch->first, batch->second);
  if (batch->second.is_over) batches_.erase(batch);
  update_alarm();
}

// Returns whether the report may wait for more.
bool Merger::hold(Batch& batch, wire::Report report) {
  const auto heard = ++batch.heard.at(report.news.index());
  const bool is_last = heard == batch.hosts;
  // One of each is a failure, wherever the other is.
  const bool may_be_fatal = heard == 1 && is<wire::RankJoined, wire::RankAbsent>(report);
  // The starter's deadline is running.
  const bool is_awaited = report.source == router_.self() && is<wire::Hello>(report);
  if (is_last && is<wire::Hello, wire::HostFinished>(report)) batch.is_over = true;
  batch.held.push_back(std::move(report));
  return !(is_last || may_be_fatal || is_awaited);
}

void Merger::on_alarm() {
  alarm_.reset();
  for (auto& [job, batch] : batches_) release(job, batch);
}

void Merger::release(JobId job, Batch& batch) {
  if (!batch.held.empty()) pass_up({job, std::exchange(batch.held, {})});
}

void Merger::pass_up(wire::Reports reports) {
  for (auto& [source, news] : reports.reports) {
    auto* hello = std::get_if<wire::Hello>(&news);
    if (hello != nullptr && !topologies_passed_up_.insert(hello->topology_digest).second) {
      hello->topology.reset();
    }
    if (launcher_) {
      launcher_(source,
                std::visit([](auto& kind) { return wire::Message(std::move(kind)); }, news));
    }
  }
  if (launcher_) return;
  if (reports.job == about_daemons) {
    router_.tell_on_boot_link(router_.boot_tree().starter(), std::move(reports));
  } else {
    router_.tell(std::array{router_.routing().parent(router_.self())}, std::move(reports));
  }
}

// A running alarm is never put off, so no report waits for longer than its hold.
void Merger::update_alarm() {
  std::optional<std::chrono::milliseconds> shortest;
  for (const auto& [job, batch] : batches_) {
    if (!batch.held.empty()) shortest = std::min(shortest.value_or(batch.hold), batch.hold);
  }
  if (!shortest) return alarm_.reset();
  if (!alarm_ || *shortest < *alarm_) set_alarm_(alarm_.emplace(*shortest));
}

}  // namespace bugle::overlay
