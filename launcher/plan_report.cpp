#include "launcher/plan_report.hpp"

#include <fmt/compile.h>

#include <nlohmann/json.hpp>

#include "daemon/plm/branches.hpp"
#include "launcher/rmaps/drawing.hpp"
#include "routed/routing.hpp"
#include "transport/hfi/own_units.hpp"

namespace bugle::launcher {
namespace {

using Json = nlohmann::json;

std::string dump(const Json& value) {
  return value.dump(-1, ' ', false, Json::error_handler_t::replace);
}

std::vector<std::string> seats_as_json(const Layout& layout) {
  std::vector<std::string> seats;
  for (const auto& seat : layout.seats) {
    seats.push_back("\"cpus\": " + (seat.cpus.empty() ? "null" : dump(seat.cpus)));
    auto variables = seat.variables;
    seats.back() += ", \"hfi_units\": [" + value_of(variables, hfi::decision_variable) + ']';
    variables.erase(std::string(hfi::decision_variable));
    if (!variables.empty()) seats.back() += ", \"environment\": " + dump(variables);
  }
  return seats;
}

}  // namespace

Components components_of(const Plan& plan, const options::Request& request,
                         const Environment& environment, const RollCall& roll_call) {
  Components components{{"ras", plan.problem.allocation->component},
                        {"rmaps", plan.mapped.component},
                        {"plm", "none"},
                        {"routed", "direct"}};
  if (!request.dvm_file.empty()) return components;
  const auto daemons = static_cast<std::uint32_t>(roll_call.members().size());
  if (daemons > 1) components["plm"] = plm::choose(request.settings, environment).name;
  components["routed"] = routed::Routing(request.settings, {0, daemons, {}}).component();
  return components;
}

std::string plan_as_text(const Plan& plan, const Components& components) {
  auto text = rmaps::draw(plan.problem, plan.mapped.placement) + "\ncomponents:\n";
  for (const auto& [framework, name] : components)
    text += fmt::format("  {}: {}\n", framework, name);
  text += plan.hints.empty() ? "hints: none\n" : "hints:\n";
  for (const auto& [name, value] : plan.hints) text += fmt::format("  {}={}\n", name, value);
  if (plan.hops) {
    text += fmt::format(
        "mean hops between neighbouring ranks: {:.3g} with the fabric's topology, {:.3g} without\n",
        plan.hops->with_topology, plan.hops->without_topology);
  }
  return text;
}

// A million ranks are too many for a tree of JSON values, so each is joined from ready parts.
std::string plan_as_json(const Plan& plan, const Components& components) {
  const auto& placement = plan.mapped.placement;
  std::vector<std::string> hosts;
  for (const auto& host : plan.problem.allocation->hosts) hosts.push_back(dump(host.name));
  std::vector<std::vector<std::string>> seats;
  for (const auto& layout : placement.layouts) seats.push_back(seats_as_json(layout));

  auto text =
      fmt::format("{{\"components\": {},\n \"hints\": {},\n", dump(components), dump(plan.hints));
  if (plan.hops) {
    const Json hops{{"with_topology", plan.hops->with_topology},
                    {"without_topology", plan.hops->without_topology}};
    text += fmt::format(" \"neighbour_hops\": {},\n", dump(hops));
  }
  text += " \"ranks\": [";
  // Growing would hold two copies at once.
  constexpr std::size_t most_around_seat = 64;
  auto size = text.size();
  for (HostIndex host = 0; host < hosts.size(); ++host) {
    for (const auto& seat : seats[placement.layout_of_host[host]]) {
      size += most_around_seat + hosts[host].size() + seat.size();
    }
  }
  text.reserve(size);
  std::vector<std::uint32_t> seated(hosts.size());
  Rank rank = 0;
  for (std::size_t app = 0; app < placement.app_sizes.size(); ++app) {
    for (const auto end = rank + placement.app_sizes[app]; rank < end; ++rank) {
      const auto host = placement.host_of_rank[rank];
      fmt::format_to(std::back_inserter(text),
                     FMT_COMPILE("{}\n  {{\"rank\": {}, \"app\": {}, \"host\": {}, {}}}"),
                     rank == 0 ? "" : ",", rank, app, hosts[host],
                     seats[placement.layout_of_host[host]][seated[host]++]);
    }
  }
  text += "]}\n";
  return text;
}

}  // namespace bugle::launcher
