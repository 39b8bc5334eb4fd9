#include "fabric/records.hpp"

namespace bugle::fabric {
namespace {

constexpr std::uint64_t max_lmc = 7;
constexpr std::size_t max_name_length = 64;  // of a NodeDescription

Error incomplete(const Scanner& line, std::string_view missing) {
  return line.fault(
      "this line lacks {}; the file is cut short or edited, so run ibnetdiscover again", missing);
}

Port checked_port(const Scanner& line, std::uint64_t port, Port port_count) {
  if (port >= 1 && port <= port_count) return static_cast<Port>(port);
  throw line.fault("there is no port {}: they go from 1 to {}", port, port_count);
}

// "S-0002c90200000010", after its opening quote
std::optional<Guid> take_node_id(Scanner& line) {
  if (!line.take("s-") && !line.take("h-") && !line.take("r-")) return std::nullopt;
  const auto guid = line.take_hexadecimal();
  return line.take("\"") ? guid : std::nullopt;
}

// [12]
std::optional<std::uint64_t> take_port(Scanner& line) {
  const auto port = line.take("[") ? line.take_decimal() : std::nullopt;
  return port && line.take("]") ? port : std::nullopt;
}

// 16 lmc 1
Lids take_lids(Scanner& line) {
  const auto base = line.take_decimal();
  const auto lmc = line.take("lmc") ? line.take_decimal() : std::nullopt;
  if (!base || !lmc) throw incomplete(line, "its \"lid N lmc M\"");
  if (*lmc > max_lmc) throw line.fault("lmc {} is above the limit of {}", *lmc, max_lmc);
  if (*base > max_unicast_lid + 1 - (1U << *lmc)) {
    throw line.fault("lid {} lmc {} goes past the last unicast LID, {}", *base, *lmc,
                     max_unicast_lid);
  }
  if (*base % (1U << *lmc) != 0) {
    throw line.fault("lid {} is no multiple of {}, as lmc {} requires", *base, 1U << *lmc, *lmc);
  }
  return {static_cast<Lid>(*base), static_cast<std::uint8_t>(*lmc)};
}

// Switch 36 "S-GUID" # "description" base port 0 lid 6 lmc 0
// Ca 2 "H-GUID" # "description"
std::optional<NodeRecord> scan_node(Scanner line) {
  NodeRecord node{.line = line.line_number(), .is_switch = line.take("switch")};
  if (!node.is_switch && !line.take("ca") && !line.take("hca") && !line.take("rt")) return {};
  const auto port_count = line.take_decimal();
  if (!port_count || !line.take("\"")) return {};
  const auto guid = take_node_id(line);
  if (!guid) {
    throw line.fault(
        "expected a node's GUID, as in \"S-0002c90200000010\"; give the whole and "
        "unedited output of ibnetdiscover");
  }
  node.guid = *guid;
  node.port_count = checked_port(line, *port_count, max_port);
  // A description may hold anything, quotes and "lid 7" included.
  if (line.take_until('"')) {
    node.name = line.take_until_last('"').value_or("").substr(0, max_name_length);
  }
  if (node.is_switch) {
    line.seek("lid");
    node.lids = take_lids(line);
  }
  return node;
}

// [1] "H-GUID"[2](PORT GUID) # "description" lid 4 4xQDR
// [2](PORT GUID) "S-GUID"[1] # lid 4 lmc 0 "description" lid 6 4xQDR
void scan_port(Scanner line, std::vector<NodeRecord>& nodes) {
  const auto port = take_port(line);
  const auto guid = line.take("(") ? line.take_hexadecimal() : std::nullopt;
  const auto peer = port && line.take_until('"') ? take_node_id(line) : std::nullopt;
  if (!peer) return;
  if (nodes.empty()) throw line.fault("a port comes before any node; the file's start is missing");
  const auto peer_port = take_port(line);
  if (!peer_port) throw incomplete(line, "the port at the cable's far end");
  NodeRecord& node = nodes.back();
  node.ports.push_back({line.line_number(), checked_port(line, *port, node.port_count), *peer,
                        checked_port(line, *peer_port, max_port), guid.value_or(0)});
  if (node.is_switch) return;
  if (!guid) throw incomplete(line, "the adapter port's GUID");
  if (!line.take_until('#') || !line.take("lid")) throw incomplete(line, "its \"lid N lmc M\"");
  node.ports.back().lids = take_lids(line);
}

}  // namespace

std::vector<NodeRecord> scan_records(Source source) {
  std::vector<NodeRecord> nodes;
  for (Scanner line(source); line.next_line();) {
    if (line.at_end()) continue;
    if (line.rest().starts_with('[')) {
      scan_port(line, nodes);
    } else if (auto node = scan_node(line)) {
      nodes.push_back(std::move(*node));
    }
  }
  return nodes;
}

}  // namespace bugle::fabric
