#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "launcher/ras/allocation.hpp"
#include "runtime/wire/messages.hpp"

namespace bugle::launcher {

// Numbers the daemons, and keeps what each has reported of its host. Daemon 0 is on this host,
// whether or not the job may use it.
class RollCall {
 public:
  explicit RollCall(const ras::Allocation& allocation);

  const std::vector<Host>& daemon_hosts() const { return daemon_hosts_; }
  std::vector<std::string> daemon_names() const;
  DaemonId daemon_of(HostIndex host) const { return daemon_of_host_.at(host); }

  void record(wire::Hello hello);
  bool has_heard(DaemonId daemon) const { return hellos_.contains(daemon); }
  bool is_complete() const { return hellos_.size() == daemon_hosts_.size(); }
  std::vector<std::string> missing() const;

  // A host that has not reported is taken to be like this one.
  const Survey& survey_of(HostIndex host) const { return hello_of(host).survey; }
  const Topology& topology_of(HostIndex host) const;

  wire::Roster roster() const;

 private:
  const wire::Hello& hello_of(HostIndex host) const;

  std::vector<Host> daemon_hosts_;
  std::vector<DaemonId> daemon_of_host_;
  std::map<DaemonId, wire::Hello> hellos_;
  std::map<std::string, Topology> topologies_;  // by digest
};

}  // namespace bugle::launcher
