#include "fabric/lanes.hpp"

#include <fmt/format.h>

#include <set>

namespace bugle::fabric {
namespace {

std::uint64_t take_field(Scanner& line) {
  if (const auto number = line.take_number()) return *number;
  throw line.fault("expected numbers, as DLID VL [SLID...]");
}

std::uint32_t take_lid(const Fabric& fabric, Scanner& line) {
  const auto lid = take_field(line);
  const auto found = fabric.find_destination(lid);
  if (found == none) throw line.fault("the topology has no LID {}; is the map for another?", lid);
  return found;
}

}  // namespace

LaneMap parse_lane_map(const Fabric& fabric, Source source) {
  LaneMap lanes(fabric);
  std::vector<std::size_t> given_on(fabric.destinations().size());
  for (Scanner line(source); line.next_line();) {
    if (line.at_end()) continue;
    const auto destination = take_lid(fabric, line);
    const auto number = take_field(line);
    if (number >= max_lanes) throw line.fault("VL {} is above the last, {}", number, max_lanes - 1);
    const auto lane = static_cast<Lane>(number);
    if (line.at_end()) {
      const auto earlier = std::exchange(given_on[destination], line.line_number());
      if (std::exchange(lanes.by_destination[destination], lane) != lane && earlier != 0) {
        throw line.fault("line {} gives this LID another VL; keep one of the two", earlier);
      }
    }
    while (!line.at_end()) lanes.exceptions[destination].push_back({take_lid(fabric, line), lane});
  }
  return lanes;
}

std::string format_lane_map(const Fabric& fabric, const LaneMap& lanes) {
  std::string text;
  for (std::size_t index = 0; index < lanes.by_destination.size(); ++index) {
    fmt::format_to(std::back_inserter(text), "{} {}\n", fabric.destinations()[index].lid,
                   lanes.by_destination[index]);
  }
  return text;
}

std::string format_qos_policy(const Fabric& fabric, const LaneMap& lanes) {
  std::map<Lane, std::set<Guid>> ports;
  for (std::size_t index = 0; index < lanes.by_destination.size(); ++index) {
    ports[lanes.by_destination[index]].insert(fabric.destinations()[index].guid);
  }
  std::string groups, levels, rules;
  for (const auto& [lane, guids] : ports) {
    groups += fmt::format("  port-group\n    name: lane{}\n", lane);
    for (const Guid guid : guids) groups += fmt::format("    port-guid: {:#018x}\n", guid);
    groups += "  end-port-group\n";
    levels += fmt::format("  qos-level\n    name: sl{0}\n    sl: {0}\n  end-qos-level\n", lane);
    rules += fmt::format(
        "  qos-match-rule\n    destination: lane{0}\n    qos-level-name: sl{0}\n"
        "  end-qos-match-rule\n",
        lane);
  }
  return fmt::format(
      "port-groups\n{}end-port-groups\n\n"
      "qos-levels\n  qos-level\n    name: DEFAULT\n    sl: 0\n  end-qos-level\n{}end-qos-levels\n\n"
      "qos-match-rules\n{}end-qos-match-rules\n",
      groups, levels, rules);
}

}  // namespace bugle::fabric
