#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

#include "launcher/ras/allocation.hpp"
#include "runtime/wire/messages.hpp"

namespace bugle::launcher {

// Numbers the daemons, and keeps what each has reported of its host. Daemon 0 is on the launcher's
// host, whether or not jobs may use it.
class RollCall {
 public:
  explicit RollCall(const ras::Allocation& allocation);

  // A client's copy of that of standing daemons.
  explicit RollCall(wire::Welcome welcome);
  wire::Welcome welcome() const;

  const std::vector<wire::Member>& members() const { return members_; }
  const std::string& name_of(DaemonId daemon) const { return members_.at(daemon).host.name; }
  std::vector<Host> daemon_hosts() const;
  std::vector<std::string> daemon_names() const;

  // Among the living, other than daemon 0. A host with no user stands for any login there.
  std::optional<DaemonId> find(const Host& host) const;
  DaemonId enrol(wire::Member member);
  void bury(DaemonId daemon);
  bool is_dead(DaemonId daemon) const { return dead_.contains(daemon); }

  void record(wire::Hello hello);
  bool has_heard(DaemonId daemon) const { return hellos_.contains(daemon); }
  bool is_complete() const { return hellos_.size() == members_.size(); }
  std::vector<std::string> missing() const;

  // A host that has not reported is taken to be like this one.
  const Survey& survey_of(DaemonId daemon) const { return hello_of(daemon).survey; }
  const Topology& topology_of(DaemonId daemon) const;

  // As stated, or else one for each core.
  std::uint32_t slots_of(DaemonId daemon) const;

  wire::Roster roster() const;
  const std::set<std::string>& shared_addresses() const { return shared_addresses_; }

 private:
  const wire::Hello& hello_of(DaemonId daemon) const;

  std::vector<wire::Member> members_;
  std::unordered_multimap<std::string, DaemonId> by_name_;
  std::set<DaemonId> dead_;
  std::map<DaemonId, wire::Hello> hellos_;
  std::map<std::string, Topology> topologies_;  // by digest
  std::unordered_map<std::string, DaemonId> first_with_address_;
  std::set<std::string> shared_addresses_;
};

// Each host of an allocation, with the most slots that any program has there.
std::vector<wire::Member> members_of(const ras::Allocation& allocation);

}  // namespace bugle::launcher
