#pragma once

#include <string_view>
#include <vector>

#include "fabric/fabric.hpp"
#include "fabric/scanner.hpp"

namespace bugle::fabric {

struct PortRecord {
  std::size_t line = 0;
  Port port = 0;
  Guid peer = 0;
  Port peer_port = 0;
  Guid guid = 0;  // an adapter's only, like the LIDs
  Lids lids;
};

struct NodeRecord {
  std::size_t line = 0;
  bool is_switch = false;
  Guid guid = 0;
  Port port_count = 0;
  std::string_view name;
  Lids lids;  // a switch's only
  std::vector<PortRecord> ports;
};

// What ibnetdiscover says of each node, not yet compared with what it says of the others.
std::vector<NodeRecord> scan_records(Source source);

}  // namespace bugle::fabric
