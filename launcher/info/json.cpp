#include <nlohmann/json.hpp>

#include "launcher/info/render.hpp"
#include "transport/hfi/inventory.hpp"

namespace bugle::info {
namespace {

using Json = nlohmann::ordered_json;

constexpr int one_line = -1;

// Values and paths are the user's bytes, which need not be UTF-8.
std::string dump(const Json& json, int indent) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace) + '\n';
}

Json describe(const Component& component) {
  return {{"priority", component.priority},
          {"selected", component.selected},
          {"reason", component.reason},
          {"help", component.help}};
}

Json describe(const mca::Setting& setting) {
  return {{"value", setting.value}, {"source", setting.source}};
}

Json describe(const Parameter& parameter) {
  Json json = describe(parameter.setting);
  json["type"] = parameter.type;
  json["default"] = parameter.default_value;
  json["help"] = parameter.help;
  return json;
}

Json describe(const hfi::Unit& unit) {
  auto ports = Json::array();
  for (const auto& port : unit.ports) {
    ports.push_back({{"port", port.number},
                     {"active", port.is_active()},
                     {"physical_state", port.physical_state},
                     {"state", port.state},
                     {"lid", port.lid}});
  }
  return {{"unit", unit.id},
          {"active", hfi::active_port(unit) != nullptr},
          {"contexts", unit.contexts},
          {"free_contexts", unit.free_contexts},
          {"numa_node", unit.numa_node ? Json(*unit.numa_node) : Json()},
          {"cpus", unit.near},
          {"ports", ports}};
}

}  // namespace

std::string as_json(const Inventory& inventory) {
  Json json{{"optional_libraries", Json::object()},
            {"frameworks", Json::object()},
            {"parameters", Json::object()},
            {"library_parameters", Json::object()}};
  for (const auto& [name, built_with, needed_for] : inventory.libraries) {
    json["optional_libraries"][name] = {{"built_with", built_with}, {"needed_for", needed_for}};
  }
  for (const auto& framework : inventory.frameworks) {
    for (const auto& component : framework.components) {
      json["frameworks"][framework.name][component.name] = describe(component);
    }
  }
  for (const auto& parameter : inventory.parameters) {
    json["parameters"][parameter.name] = describe(parameter);
  }
  for (const auto& [name, setting] : inventory.foreign) {
    json["library_parameters"][name] = describe(setting);
  }
  return dump(json, 2);
}

std::string as_json(const Routes& routes) {
  return dump({{"component", routes.component},
               {"daemons", routes.daemons},
               {"max_hops", routes.survey.max_hops},
               {"max_links", routes.survey.max_links},
               {"exact", routes.exact()},
               {"examined_daemons", routes.survey.examined}},
              one_line);
}

std::string as_json(const ess::Self& self) {
  const auto& identity = self.identity;
  return dump({{"ess", self.component},
               {"rank", identity.rank},
               {"size", identity.size},
               {"local_rank", identity.local_rank},
               {"local_size", identity.local_size},
               {"host", self.host},
               {"node_rank", identity.node_rank},
               {"job", identity.job}},
              one_line);
}

std::string as_json(const hfi::Units& units) {
  auto list = Json::array();
  for (const auto& unit : units) list.push_back(describe(unit));
  return dump({{"units", list}}, one_line);
}

}  // namespace bugle::info
