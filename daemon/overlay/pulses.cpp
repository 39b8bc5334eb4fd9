#include "daemon/overlay/pulses.hpp"

#include <algorithm>

#include "daemon/overlay/tcp.hpp"
#include "runtime/mca/parameter.hpp"

namespace bugle::overlay {
namespace {

using namespace std::chrono_literals;

const mca::Parameter<std::uint32_t> timeout{
    "daemon_silence_timeout", 120,
    "Seconds after which a host that does not answer counts as lost.", mca::Range{1, 86400}};

constexpr auto interval = 1s;
constexpr auto warn_after = 10s;

// Both sides of a cut notice it, and the side nearer to the launcher should be the one to tell.
constexpr auto far_sides_delay = 2s;

// A closed link usually means that a daemon died, and then its agent knows more.
constexpr auto wait_for_better_news = 2s;

}  // namespace

std::chrono::seconds silence_limit(const mca::Settings& settings) {
  return std::chrono::seconds(timeout(settings));
}

Pulses::Pulses(os::Loop& loop, const mca::Settings& settings, std::optional<DaemonId> starter,
               Events events)
    : limit_(silence_limit(settings)),
      starter_(starter),
      events_(std::move(events)),
      timer_(loop) {}

Pulses::Pulse& Pulses::pulse_of(DaemonId neighbour) {
  if (!timer_.running()) timer_.start(interval, [this] { look(); });
  return pulses_[neighbour];
}

void Pulses::watch(std::unique_ptr<Link> link) {
  auto& pulse = pulse_of(*link->peer());
  probe_forever(link->fd(), interval);
  link->hand_over([](std::string_view) {}, [&pulse](const std::string&) { pulse.silence = 0s; });
  pulse.link = std::move(link);
}

void Pulses::watch(DaemonId neighbour, os::TcpEnd local, os::TcpEnd remote) {
  if (!os::find_tcp_socket(local, remote)) return;  // behind a proxy or a translated address
  auto& pulse = pulse_of(neighbour);
  pulse.local = std::move(local);
  pulse.remote = std::move(remote);
}

void Pulses::forget(DaemonId neighbour) { pulses_.erase(neighbour); }

void Pulses::stop() {
  timer_.cancel();
  pulses_.clear();
}

void Pulses::take(DaemonId neighbour, Pulse& pulse) const {
  if (!pulse.link) {
    const auto login = os::find_tcp_socket(pulse.local, pulse.remote);
    pulse.silence = !login || login->is_unanswered ? pulse.silence + interval : 0s;
    events_.send_heartbeat(neighbour);
  } else if (pulse.link->is_open()) {
    const auto beyond_the_probe = time_since_answer(pulse.link->fd()) - interval;
    pulse.silence = std::max(0s, std::chrono::floor<std::chrono::seconds>(beyond_the_probe));
  } else {
    pulse.silence += interval;
  }
}

std::string Pulses::why_lost(DaemonId neighbour, const Pulse& pulse) const {
  if (pulse.link && !pulse.link->is_open()) {
    return pulse.silence >= wait_for_better_news ? "its link broke" : "";
  }
  if (pulse.silence < limit_ + (neighbour == starter_ ? far_sides_delay : 0s)) return "";
  return fmt::format("it has not answered for {} s ({})", limit_.count(), timeout.name());
}

void Pulses::look() {
  timer_.start(interval, [this] { look(); });
  for (auto& [neighbour, pulse] : pulses_) take(neighbour, pulse);
  // When this host is the one cut off, all are silent, and none of them is to blame.
  const auto starter = starter_ ? pulses_.find(*starter_) : pulses_.end();
  if (starter != pulses_.end() && starter->second.silence > 0s) {
    const auto reason = why_lost(starter->first, starter->second);
    if (!reason.empty()) events_.lost(starter->first, reason);
    return;
  }
  report_silences();
}

void Pulses::report_silences() {
  const auto patience = std::clamp(limit_ / 2, interval, warn_after);
  std::vector<DaemonId> silent;
  std::vector<DaemonId> back;
  std::map<DaemonId, std::string> lost;
  for (auto& [neighbour, pulse] : pulses_) {
    if (auto reason = why_lost(neighbour, pulse); !reason.empty()) {
      lost[neighbour] = std::move(reason);
    } else if (const bool is_silent = pulse.silence >= patience; is_silent != pulse.is_reported) {
      (is_silent ? silent : back).push_back(neighbour);
      pulse.is_reported = is_silent;
    }
  }
  if (!silent.empty()) events_.silent(silent, patience);
  if (!back.empty()) events_.back(back);
  for (const auto& [neighbour, reason] : lost) {
    forget(neighbour);
    events_.lost(neighbour, reason);
  }
}

}  // namespace bugle::overlay
