#include "fabric/topology.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <unordered_map>

#include "fabric/records.hpp"
#include "runtime/text/lines.hpp"

namespace bugle::fabric {
namespace {

// Joins the records into a graph, and checks that they agree.
class Assembly {
 public:
  explicit Assembly(Source source) : file_(source.name), nodes_(scan_records(source)) {}

  Discovered assemble() {
    sort_records();
    number_switches();
    for (const NodeRecord& node : nodes_) {
      if (node.is_switch) claim(node.lids, node.line);
      for (const PortRecord& port : node.ports) plug_in(node, port);
    }
    Fabric fabric(std::move(switches_), std::move(hosts_), cables_);
    require_one_part(fabric);
    if (fabric.hosts().empty()) {
      throw bad_input("{}: no adapter has a LID; run ibnetdiscover once a subnet manager has run",
                      file_);
    }
    return {std::move(fabric), ports_without_lid_};
  }

 private:
  void sort_records() {
    for (NodeRecord& node : nodes_) {
      std::ranges::sort(node.ports, {}, [](auto& port) { return std::pair(port.port, port.line); });
      const auto twice = std::ranges::adjacent_find(node.ports, {}, &PortRecord::port);
      if (twice == node.ports.end()) continue;
      throw fault_at(file_, twice[1].line,
                     "port {} is already on line {}; is a node's line missing?", twice->port,
                     twice->line);
    }
    std::ranges::stable_sort(nodes_, {}, &NodeRecord::guid);
    const auto twice = std::ranges::adjacent_find(nodes_, {}, &NodeRecord::guid);
    if (twice == nodes_.end()) return;
    throw fault_at(file_, twice[1].line,
                   "node {:#018x} is already on line {}; a GUID must be unique", twice->guid,
                   twice->line);
  }

  void number_switches() {
    for (const NodeRecord& node : nodes_) {
      switch_ids_.push_back(node.is_switch ? static_cast<SwitchId>(switches_.size()) : none);
      if (!node.is_switch) continue;
      switches_.push_back({node.guid, std::string(node.name), node.lids, node.port_count});
    }
    if (switches_.empty()) {
      throw bad_input("{}: there is no switch in it; give the output of ibnetdiscover", file_);
    }
    if (switches_.size() > max_switches) {
      throw bad_input("{}: {} switches are more than the limit of {}", file_, switches_.size(),
                      max_switches);
    }
  }

  SwitchId id_of(const NodeRecord& node) const { return switch_ids_[&node - nodes_.data()]; }

  const NodeRecord& peer_of(const NodeRecord& node, const PortRecord& port) const {
    const auto peer = std::ranges::lower_bound(nodes_, port.peer, {}, &NodeRecord::guid);
    if (peer == nodes_.end() || peer->guid != port.peer) {
      throw fault_at(
          file_, port.line,
          "port {} leads to node {:#018x}, which has no record; the file is cut short or "
          "edited, so run ibnetdiscover again",
          port.port, port.peer);
    }
    const auto back = std::ranges::lower_bound(peer->ports, port.peer_port, {}, &PortRecord::port);
    const bool listed = back != peer->ports.end() && back->port == port.peer_port;
    if (listed && back->peer == node.guid && back->peer_port == port.port) return *peer;
    throw fault_at(file_, port.line,
                   "port {} leads to port {} of {:?}, but line {} {}; run ibnetdiscover again",
                   port.port, port.peer_port, peer->name, listed ? back->line : peer->line,
                   listed ? "has another cable there" : "starts a record without that port");
  }

  void plug_in(const NodeRecord& node, const PortRecord& port) {
    const NodeRecord& peer = peer_of(node, port);
    if (!node.is_switch && !peer.is_switch) {
      throw fault_at(file_, port.line,
                     "{:?} and {:?} are cabled to each other, and so cut off from the switches",
                     node.name, peer.name);
    }
    if (!node.is_switch) {
      if (!claim(port.lids, port.line)) return;
      claim(port.guid, port.line);
      hosts_.push_back({port.guid, std::string(node.name), port.lids, id_of(peer), port.peer_port});
    } else if (&peer == &node) {
      switches_[id_of(node)].loopbacks.push_back(port.port);
    } else if (peer.is_switch && node.guid < peer.guid) {
      cables_.push_back({id_of(node), port.port, id_of(peer), port.peer_port});
    }
  }

  // False for a port with no LID.
  bool claim(Lids lids, std::size_t line) {
    for (std::uint32_t lid = lids.base; lid < lids.base + lids.count(); ++lid) {
      if (lid >= line_of_lid_.size()) line_of_lid_.resize(lid + 1);
      if (const auto other = std::exchange(line_of_lid_[lid], line)) {
        throw fault_at(file_, std::max(line, other),
                       "LID {} is already on line {}; let the subnet manager assign LIDs anew", lid,
                       std::min(line, other));
      }
    }
    ports_without_lid_ += lids.count() == 0 ? 1 : 0;
    return lids.count() > 0;
  }

  void claim(Guid port, std::size_t line) {
    const auto other = line_of_port_.try_emplace(port, line).first->second;
    if (other == line) return;
    throw fault_at(file_, std::max(line, other),
                   "port {:#018x} is already on line {}; a GUID must be unique", port,
                   std::min(line, other));
  }

  // The names of the nodes that the largest part cannot reach.
  std::vector<std::string> cut_off(const Fabric& fabric) const {
    std::vector<std::uint32_t> largest;
    std::vector<bool> seen(fabric.size());
    for (const SwitchId start : fabric.switch_ids()) {
      if (seen[start]) continue;
      auto part = distances_from(fabric, start);
      for (const SwitchId id : fabric.switch_ids()) seen[id] = seen[id] || part[id] != none;
      if (start == 0 || std::ranges::count(part, none) < std::ranges::count(largest, none)) {
        largest = std::move(part);
      }
    }
    std::vector<std::string> names;
    for (const NodeRecord& node : nodes_) {
      if (node.is_switch ? largest[id_of(node)] != none : !node.ports.empty()) continue;
      names.push_back(fmt::format("{:?} (line {})", node.name, node.line));
    }
    return names;
  }

  void require_one_part(const Fabric& fabric) const {
    constexpr std::size_t most_named = 8;
    auto names = cut_off(fabric);
    if (names.empty()) return;
    if (const auto count = names.size(); count > most_named) {
      names.resize(most_named);
      names.push_back(fmt::format("and {} more", count - most_named));
    }
    throw bad_input(
        "{}: the fabric is not connected; cable these to the rest, or leave them out: {}", file_,
        fmt::join(names, ", "));
  }

  std::string_view file_;
  std::vector<NodeRecord> nodes_;
  std::vector<SwitchId> switch_ids_;  // by node
  std::vector<Switch> switches_;
  std::vector<Host> hosts_;
  std::vector<Cable> cables_;
  std::vector<std::size_t> line_of_lid_;
  std::unordered_map<Guid, std::size_t> line_of_port_;
  std::size_t ports_without_lid_ = 0;
};

}  // namespace

Discovered parse_topology(Source source) { return Assembly(source).assemble(); }

Discovered read_topology(const std::string& path) {
  return parse_topology({path, text::read_text(path, "fabric topology")});
}

}  // namespace bugle::fabric
