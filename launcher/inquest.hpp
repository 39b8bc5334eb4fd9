#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "runtime/wire/messages.hpp"

namespace bugle::launcher {

// Collects from the hosts how far each rank has got, to say why a job is stuck. It does no I/O.
class Inquest {
 public:
  using Hosts = std::map<JobId, std::set<DaemonId>>;

  Inquest(std::vector<std::string> daemon_names, Hosts asked);

  void on(DaemonId daemon, wire::HostState state);
  bool is_complete() const;

  // "; not joined: 2 on b; not reached the fence: 0-1 on a", and a paragraph for each stack.
  std::string findings() const;

  // "0-1 on a, 2 on b"
  std::string running() const;

 private:
  using Source = std::pair<JobId, DaemonId>;
  using Ranks = std::map<Source, std::vector<Rank>>;

  std::string list(const Ranks& ranks) const;
  std::vector<std::string> silent_hosts() const;
  std::string stacks() const;

  std::vector<std::string> names_;
  JobId first_job_;
  Hosts awaited_;
  std::map<Source, wire::HostState> states_;
};

}  // namespace bugle::launcher
