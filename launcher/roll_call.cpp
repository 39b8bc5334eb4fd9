#include "launcher/roll_call.hpp"

#include <utility>

#include "runtime/os/this_process.hpp"

namespace bugle::launcher {

RollCall::RollCall(const ras::Allocation& allocation) : daemon_hosts_{{os::host_name(), ""}} {
  for (HostIndex host = 0; host < allocation.hosts.size(); ++host) {
    const bool is_here = host == allocation.this_host;
    daemon_of_host_.push_back(is_here ? root_daemon : daemon_hosts_.size());
    if (!is_here) daemon_hosts_.push_back(allocation.hosts[host]);
  }
}

std::vector<std::string> RollCall::daemon_names() const {
  std::vector<std::string> names;
  names.reserve(daemon_hosts_.size());
  for (const auto& host : daemon_hosts_) names.push_back(host.name);
  return names;
}

void RollCall::record(wire::Hello hello) {
  if (auto topology = std::exchange(hello.topology, std::nullopt)) {
    topologies_.try_emplace(hello.topology_digest, std::move(*topology));
  }
  hellos_.emplace(hello.daemon, std::move(hello));
}

std::vector<std::string> RollCall::missing() const {
  std::vector<std::string> names;
  for (DaemonId daemon = 0; daemon < daemon_hosts_.size(); ++daemon) {
    if (!has_heard(daemon)) names.push_back(daemon_hosts_[daemon].name);
  }
  return names;
}

const wire::Hello& RollCall::hello_of(HostIndex host) const {
  return hellos_.at(has_heard(daemon_of(host)) ? daemon_of(host) : root_daemon);
}

const Topology& RollCall::topology_of(HostIndex host) const {
  return topologies_.at(hello_of(host).topology_digest);
}

wire::Roster RollCall::roster() const {
  wire::Roster roster;
  for (const auto& [daemon, hello] : hellos_) roster.contacts.push_back(hello.contact);
  return roster;
}

}  // namespace bugle::launcher
