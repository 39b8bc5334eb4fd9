#include "fabric/command/report.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

namespace bugle::fabric {
namespace {

using Json = nlohmann::ordered_json;

ChannelId busiest(const Verdict& verdict) {
  return static_cast<ChannelId>(std::ranges::max_element(verdict.loads) - verdict.loads.begin());
}

std::size_t max_hops(const Verdict& verdict) {
  return std::max<std::size_t>(verdict.routes_by_hops.size(), 1) - 1;
}

std::string channel_as_text(const Fabric& fabric, ChannelId id) {
  const Channel& channel = fabric.channels()[id];
  return fmt::format("{} port {} -> {:?}", fabric.describe(channel.from), channel.port,
                     fabric.switches()[channel.to].name);
}

std::string stray_as_text(const Fabric& fabric, const std::optional<Stray>& stray) {
  if (!stray) return {};
  return fmt::format(", as for LID {} at {}", stray->to, fabric.describe(stray->from));
}

std::string traffic_as_text(const Fabric& fabric, std::string_view whose, const Traffic& traffic) {
  auto text = fmt::format("{}:\n  unreachable pairs: {}{}\n", whose, traffic.unreachable_pairs,
                          stray_as_text(fabric, traffic.first_unreachable));
  if (traffic.credit_loops.empty()) text += "  credit loops: none\n";
  for (const auto& [lane, channels] : traffic.credit_loops) {
    text += fmt::format("  credit loop on VL {}:\n", lane);
    for (const ChannelId id : channels)
      text += fmt::format("    {}\n", channel_as_text(fabric, id));
  }
  return text;
}

std::string trees_as_text(const Fabric& fabric, const std::map<Lid, MulticastTree>& trees) {
  std::string text;
  for (const auto& [lid, tree] : trees) {
    text += fmt::format("multicast group {:#x}: switches {}, depth {}, root {}\n", lid,
                        tree.ports.size(), tree.depth, fabric.describe(tree.root));
    for (const auto& [id, ports] : tree.ports) {
      text += fmt::format("  {} ports {}\n", fabric.describe(id), fmt::join(ports, " "));
    }
  }
  return text;
}

std::string guid_of(const Fabric& fabric, SwitchId id) {
  return fmt::format("{:#018x}", fabric.switches()[id].guid);
}

Json tree_as_json(const Fabric& fabric, Lid lid, const MulticastTree& tree) {
  Json ports;
  for (const auto& [id, numbers] : tree.ports) ports[guid_of(fabric, id)] = numbers;
  return {
      {"mlid", lid}, {"root", guid_of(fabric, tree.root)}, {"depth", tree.depth}, {"ports", ports}};
}

Json channel_as_json(const Fabric& fabric, ChannelId id) {
  const Channel& channel = fabric.channels()[id];
  return {{"from", guid_of(fabric, channel.from)},
          {"name", fabric.switches()[channel.from].name},
          {"port", channel.port},
          {"to", guid_of(fabric, channel.to)}};
}

Json traffic_as_json(const Fabric& fabric, const Traffic& traffic) {
  auto loops = Json::array();
  for (const auto& [lane, channels] : traffic.credit_loops) {
    Json cycle;
    for (const ChannelId id : channels) cycle.push_back(channel_as_json(fabric, id));
    loops.push_back({{"vl", lane}, {"channels", cycle}});
  }
  return {{"unreachable_pairs", traffic.unreachable_pairs}, {"credit_loops", loops}};
}

}  // namespace

std::string as_text(const Report& report) {
  const auto& [fabric, verdict, passed, engine, trees] = report;
  auto text = fmt::format("fabric: {} switches, {} hosts, {} cables between switches\n",
                          fabric.size(), fabric.hosts().size(), fabric.channels().size() / 2);
  if (!engine.empty()) text += fmt::format("engine: {}\n", engine);
  text += fmt::format("lanes: {}\nLIDs with forwarding loops: {}{}\n", verdict.lanes,
                      verdict.looping_lids, stray_as_text(fabric, verdict.first_loop));
  text += traffic_as_text(fabric, "between hosts", verdict.hosts);
  text += traffic_as_text(fabric, "with switches", verdict.all);
  text += fmt::format("hops: mean {:.3f}, most {}\n", verdict.mean_hops(), max_hops(verdict));
  if (verdict.max_load() > 0) {
    text += fmt::format("routes on a link: mean {:.1f}, most {}, on {}\n", verdict.mean_load(),
                        verdict.max_load(), channel_as_text(fabric, busiest(verdict)));
  }
  return text + trees_as_text(fabric, trees) + (passed ? "verdict: passed\n" : "verdict: failed\n");
}

std::string as_json(const Report& report) {
  const auto& [fabric, verdict, passed, engine, trees] = report;
  Json json{{"passed", passed},
            {"switches", fabric.size()},
            {"hosts", fabric.hosts().size()},
            {"vls", verdict.lanes},
            {"lids_with_forwarding_loops", verdict.looping_lids},
            {"between_hosts", traffic_as_json(fabric, verdict.hosts)},
            {"with_switches", traffic_as_json(fabric, verdict.all)},
            {"mean_hops", verdict.mean_hops()},
            {"max_hops", max_hops(verdict)},
            {"routes_by_hops", verdict.routes_by_hops},
            {"mean_load", verdict.mean_load()},
            {"max_load", verdict.max_load()},
            {"busiest_link", nullptr}};
  if (verdict.max_load() > 0) json["busiest_link"] = channel_as_json(fabric, busiest(verdict));
  if (!engine.empty()) json["engine"] = engine;
  for (const auto& [lid, tree] : trees)
    json["multicast"].push_back(tree_as_json(fabric, lid, tree));
  return json.dump(-1, ' ', false, Json::error_handler_t::replace) + '\n';
}

}  // namespace bugle::fabric
