#include "transport/peers.hpp"

#include <unistd.h>

#include <bugle/transport.hpp>

#include "runtime/mca/parameter.hpp"
#include "runtime/os/host_name.hpp"
#include "runtime/os/leftovers.hpp"

namespace bugle::transport {
namespace {

const mca::Parameter<bool> watch_peers{
    "transport_watch_peers", true,
    "Whether a waiting rank checks over TCP that its peer is alive. Turn it off where a firewall "
    "refuses connections between hosts."};

// A death further off reaches this rank through the failures of those who notice it.
constexpr std::uint32_t max_watched_for_any_source = 64;

constexpr auto host_key = "bugle.transport.host";
constexpr auto port_key = "bugle.transport.port";
constexpr auto pid_key = "bugle.transport.pid";

}  // namespace

Peers::Peers(const Directory& directory, const mca::Settings& settings,
             const Environment& environment)
    : directory_(directory) {
  // The daemon knows only the process that it started, which may be a script around this one.
  if (const auto session = value_of(environment, "BUGLE_SESSION"); !session.empty()) {
    os::claim_process(session, ::getpid());
  }
  directory.put(host_key, os::host_name());
  directory.put(pid_key, std::to_string(::getpid()));
  if (directory.size > 1 && watch_peers(settings)) {
    directory.put(port_key, std::to_string(beacon_.emplace().port()));
  }
}

Peers::~Peers() {
  try {
    if (saw_death_) remove_leftovers();
  } catch (const std::exception&) {
    return;  // the starter is gone too
  }
}

std::optional<std::string> Peers::absence(int peer, std::chrono::milliseconds patience) {
  const std::lock_guard lock(mutex_);
  if (peer == any_source) return absence_of_all();
  const auto fate = fate_of(peer, patience);
  if (fate == Fate::dead) return obituary(peer);
  if (fate == Fate::alive || is_leaving_) return std::nullopt;
  return fmt::format("{} has left the job, and rank {} still waits for it",
                     directory_.describe(peer), directory_.rank);
}

std::optional<std::string> Peers::death(Rank peer) {
  const std::lock_guard lock(mutex_);
  return fate_of(peer, {}) == Fate::dead ? std::optional(obituary(peer)) : std::nullopt;
}

void Peers::say_goodbye() {
  const std::lock_guard lock(mutex_);
  is_leaving_ = true;
  if (beacon_) beacon_->say_goodbye();
}

Fate Peers::fate_of(Rank peer, std::chrono::milliseconds patience) {
  auto line = lifelines_.find(peer);
  if (line == lifelines_.end()) {
    const auto port = directory_.get(peer, port_key);
    if (port.empty() || peer == directory_.rank) return Fate::alive;
    line = lifelines_.try_emplace(peer, is_local(peer) ? "" : directory_.get(peer, host_key), port)
               .first;
  }
  const auto fate = line->second.fate(patience);
  saw_death_ = saw_death_ || fate == Fate::dead;
  return fate;
}

std::optional<std::string> Peers::absence_of_all() {
  const auto watched = std::min(directory_.size - 1, max_watched_for_any_source);
  std::uint32_t leaving = 0;
  for (Rank step = 1; step <= watched; ++step) {
    const Rank peer = (directory_.rank + step) % directory_.size;
    const auto fate = fate_of(peer, {});
    if (fate == Fate::dead) return obituary(peer);
    if (fate == Fate::leaving) ++leaving;
  }
  if (leaving == 0 || leaving < directory_.size - 1) return std::nullopt;
  return fmt::format("all other ranks have left the job, and rank {} still waits for a message",
                     directory_.rank);
}

std::string Peers::obituary(Rank peer) const {
  return fmt::format("{} has died or failed, and rank {} still waits for it",
                     directory_.describe(peer), directory_.rank);
}

bool Peers::is_local(Rank peer) const { return directory_.get(peer, host_key) == os::host_name(); }

// Under a starter other than bugle, nobody else would.
void Peers::remove_leftovers() const {
  std::set<pid_t> processes;
  for (const auto& [peer, line] : lifelines_) {
    if (is_local(peer)) processes.insert(std::stoi(directory_.get(peer, pid_key)));
  }
  os::remove_leftovers(processes);
}

}  // namespace bugle::transport
