#pragma once

#include <string>
#include <unordered_map>
#include <vector>

#include "launcher/ras/allocation.hpp"
#include "launcher/ras/framework.hpp"

namespace bugle::ras {

// Every host that anything names, once, however it is spelt.
class Roster {
 public:
  // The first source is the grant that `terms` belong to.
  Roster(const std::vector<const Mentions*>& sources, const Terms& terms, Resolve resolve);

  // Of a host from the sources.
  HostIndex index_of(const Host& host) const;

  const Host& operator[](HostIndex index) const { return hosts_[index]; }

  // Gives `allocation` the hosts that its programs use, and renumbers them in order of first use.
  void keep_used(Allocation& allocation) const;

 private:
  void add(const Host& host, bool is_this_host);
  HostIndex append(Host host);

  std::vector<Host> hosts_;
  std::optional<HostIndex> this_host_;
  std::unordered_map<std::string, HostIndex> index_by_name_;
  std::unordered_map<std::string, HostIndex> other_logins_;  // "user@name", on this host
};

}  // namespace bugle::ras
