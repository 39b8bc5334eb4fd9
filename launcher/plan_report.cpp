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

// A million ranks are too many for a tree of JSON values, so each is joined from ready parts.
class RanksAsJson {
 public:
  explicit RanksAsJson(const Plan& plan) : placement_(plan.mapped.placement) {
    for (const auto& host : plan.problem.allocation->hosts) hosts_.push_back(dump(host.name));
    for (const auto& layout : placement_.layouts) seats_.push_back(seats_as_json(layout));
  }

  void append_to(std::string& text) const {
    text.reserve(text.size() + most_bytes());  // growing would hold two copies at once
    std::vector<std::uint32_t> seated(hosts_.size());
    Rank rank = 0;
    for (std::size_t app = 0; app < placement_.app_sizes.size(); ++app) {
      for (const auto end = rank + placement_.app_sizes[app]; rank < end; ++rank) {
        const auto host = placement_.host_of_rank[rank];
        fmt::format_to(std::back_inserter(text),
                       FMT_COMPILE("{}\n  {{\"rank\": {}, \"app\": {}, \"host\": {}, {}}}"),
                       rank == 0 ? "" : ",", rank, app, hosts_[host],
                       seats_of(host)[seated[host]++]);
      }
    }
  }

 private:
  const std::vector<std::string>& seats_of(HostIndex host) const {
    return seats_[placement_.layout_of_host[host]];
  }

  std::size_t most_bytes() const {
    constexpr std::size_t most_around_seat = 64;
    std::size_t size = 0;
    for (HostIndex host = 0; host < hosts_.size(); ++host) {
      for (const auto& seat : seats_of(host))
        size += most_around_seat + hosts_[host].size() + seat.size();
    }
    return size;
  }

  const Placement& placement_;
  std::vector<std::string> hosts_;
  std::vector<std::vector<std::string>> seats_;  // by layout
};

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
  components["routed"] = routed::Routing(request.settings, {.count = daemons}).component();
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

std::string plan_as_json(const Plan& plan, const Components& components) {
  auto text =
      fmt::format("{{\"components\": {},\n \"hints\": {},\n", dump(components), dump(plan.hints));
  if (plan.hops) {
    const Json hops{{"with_topology", plan.hops->with_topology},
                    {"without_topology", plan.hops->without_topology}};
    text += fmt::format(" \"neighbour_hops\": {},\n", dump(hops));
  }
  text += " \"ranks\": [";
  RanksAsJson(plan).append_to(text);
  text += "]}\n";
  return text;
}

}  // namespace bugle::launcher
