#pragma once

#include <string>

#include "fabric/fabric.hpp"
#include "fabric/scanner.hpp"

namespace bugle::fabric {

constexpr std::size_t max_switches = 8192;

struct Discovered {
  Fabric fabric;                      // connected, with a host or more; switches in order of GUID
  std::size_t ports_without_lid = 0;  // nothing can be routed to them
};

// From the output of ibnetdiscover. One that is cut short, contradictory or in parts is bad input.
Discovered parse_topology(Source source);
Discovered read_topology(const std::string& path);

}  // namespace bugle::fabric
