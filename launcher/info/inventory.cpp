#include "launcher/info/inventory.hpp"

#include <fmt/core.h>

#include "runtime/mca/selection.hpp"

namespace bugle::info {
namespace {

std::vector<Component> judge(std::string_view framework, const mca::Settings& settings) {
  std::vector<Component> components;
  std::string_view winner;
  for (const auto& [entry, priority, barred] : mca::candidates(framework, settings)) {
    Component component{entry->name, entry->help, priority, false, ""};
    if (const auto unavailable = barred ? barred : entry->probe(settings)) {
      component.reason = unavailable->reason;
    } else if (winner.empty()) {
      winner = entry->name;
      component.selected = true;
      component.reason = "the highest priority of those that can run";
    } else {
      component.reason = fmt::format("can run, but {} comes first", winner);
    }
    components.push_back(component);
  }
  return components;
}

std::vector<Library> optional_libraries() {
  return {{"libfabric", HAVE_LIBFABRIC, "the ofi transport of libbugle"},
          {"libpsm2", HAVE_PSM2, "the hfi transport of libbugle"},
          {"METIS", HAVE_METIS, "several virtual lanes in bugle-fabric"}};
}

}  // namespace

Inventory take_inventory(const mca::Loaded& loaded) {
  Inventory inventory{.libraries = optional_libraries(), .foreign = loaded.foreign};
  for (const auto& [name, entry] : mca::registry().frameworks) {
    inventory.frameworks.push_back({name, entry.help, judge(name, loaded.own)});
  }
  for (const auto& [name, entry] : mca::registry().parameters) {
    const auto set = loaded.own.find(name);
    const mca::Setting unset{entry.default_value, "default"};
    inventory.parameters.push_back({name, entry.help, entry.type, entry.default_value,
                                    set == loaded.own.end() ? unset : set->second});
  }
  return inventory;
}

Routes measure_routes(const mca::Settings& settings, std::uint32_t daemons) {
  const routed::Routing routing(settings, {.count = daemons});
  return {routing.component(), daemons, routed::survey(routing)};
}

}  // namespace bugle::info
