#include "launcher/stuck_report.hpp"

#include <unistd.h>

namespace bugle::launcher {
namespace {

using namespace std::chrono_literals;

constexpr auto time_to_examine = 2s;
constexpr auto time_to_trace = 120s;

}  // namespace

StuckReport::StuckReport(os::Loop& loop, Subject subject, Events events)
    : subject_(subject),
      events_(std::move(events)),
      progress_(loop),
      time_limit_(loop),
      inquest_deadline_(loop) {
  const auto& request = subject.request;
  if (request.timeout) time_limit_.start(*request.timeout, [this] { on_time_limit(); });
  if (!request.quiet && ::isatty(STDERR_FILENO) == 1) {
    progress_.start(2s, [this] { show_progress(); });
  }
}

void StuckReport::show_progress() {
  const auto awaited = subject_.first_job.what_it_awaits(subject_.daemons);
  if (!awaited) return;
  events_.say("waiting for " + *awaited);
  progress_.start(10s, [this] { show_progress(); });
}

void StuckReport::on_time_limit() {
  is_overdue_ = true;
  if (!subject_.lifecycle.ending()) hold_inquest();
}

void StuckReport::hold_inquest() {
  if (inquest_) return;
  const auto& hosts = subject_.running.hosts();
  if (hosts.empty()) {
    inquest_.emplace(std::vector<std::string>{}, hosts);  // standing daemons may have no names yet
    return close_inquest();
  }
  inquest_.emplace(subject_.daemons.roll_call().daemon_names(), hosts);
  const bool with_stacks = subject_.request.stack_traces;
  subject_.running.tell(wire::StateWanted{.with_stacks = with_stacks});
  inquest_deadline_.start(with_stacks ? time_to_trace : time_to_examine,
                          [this] { close_inquest(); });
}

void StuckReport::on(DaemonId daemon, wire::HostState state) {
  if (!inquest_) return;
  inquest_->on(daemon, std::move(state));
  if (inquest_->is_complete()) close_inquest();
}

void StuckReport::close_inquest() {
  inquest_deadline_.cancel();
  const auto inquest = std::exchange(inquest_, std::nullopt).value();
  const auto awaited = subject_.first_job.what_it_awaits(subject_.daemons);
  const auto findings = awaited ? "; waiting for " + *awaited : inquest.findings();
  if (is_overdue_ && !subject_.lifecycle.ending()) return events_.timed_out(findings);
  const auto running = inquest.running();
  events_.say((running.empty() ? "no rank is running" : "ranks running: " + running) + findings);
}

}  // namespace bugle::launcher
