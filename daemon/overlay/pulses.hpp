#pragma once

#include <chrono>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "daemon/overlay/link.hpp"
#include "runtime/mca/settings.hpp"
#include "runtime/os/network.hpp"

namespace bugle::overlay {

std::chrono::seconds silence_limit(const mca::Settings& settings);

// Notices when the host of a neighbour in the boot tree falls silent. It goes by what that host's
// kernel answers, so a process that is only stopped, at either end, is never taken for lost.
class Pulses {
 public:
  struct Events {
    std::function<void(DaemonId)> send_heartbeat;
    std::function<void(const std::vector<DaemonId>&, std::chrono::seconds)> silent;
    std::function<void(const std::vector<DaemonId>&)> back;
    std::function<void(DaemonId, const std::string& reason)> lost;
  };

  // `starter` is watched for this daemon's own sake, and the rest for the job's.
  Pulses(os::Loop& loop, const mca::Settings& settings, std::optional<DaemonId> starter,
         Events events);

  // A link that carries nothing, so that the kernel probes it at a steady rate.
  void watch(std::unique_ptr<Link> link);

  // Where a firewall allows no such link: the connection of the ssh that carries the boot link.
  void watch(DaemonId neighbour, os::TcpEnd local, os::TcpEnd remote);

  void forget(DaemonId neighbour);
  void stop();

 private:
  struct Pulse {
    std::unique_ptr<Link> link;
    os::TcpEnd local;
    os::TcpEnd remote;
    std::chrono::seconds silence{0};
    bool is_reported = false;
  };

  Pulse& pulse_of(DaemonId neighbour);
  void take(DaemonId neighbour, Pulse& pulse) const;
  std::string why_lost(DaemonId neighbour, const Pulse& pulse) const;
  void look();
  void report_silences();

  std::chrono::seconds limit_;
  std::optional<DaemonId> starter_;
  Events events_;
  std::map<DaemonId, Pulse> pulses_;
  os::Timer timer_;
};

}  // namespace bugle::overlay
