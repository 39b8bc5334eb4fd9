#include <fmt/format.h>

#include "launcher/info/render.hpp"
#include "runtime/text/words.hpp"
#include "transport/hfi/inventory.hpp"

namespace bugle::info {
namespace {

std::string paragraph(std::string_view sentences, std::size_t indent) {
  constexpr std::size_t width = 80;
  std::string finished;
  std::string line;
  for (const auto& word : text::split(sentences, text::white_space)) {
    if (!line.empty() && line.size() + 1 + word.size() > width) {
      finished += line + '\n';
      line.clear();
    }
    line += std::string(line.empty() ? indent : 1, ' ') + word;
  }
  return finished + line + '\n';
}

std::string describe(const Library& library) {
  return fmt::format("  {:<10} {} {}\n", library.name,
                     library.built_with ? "built with it, for" : "built without it, so without",
                     library.needed_for);
}

std::string describe(const Framework& framework) {
  auto lines = fmt::format("\n  {}\n{}", framework.name, paragraph(framework.help, 4));
  for (const auto& component : framework.components) {
    lines +=
        fmt::format("    {} {:<10} {:>4}  {}\n{}", component.selected ? '*' : ' ', component.name,
                    component.priority, component.reason, paragraph(component.help, 8));
  }
  return lines;
}

std::string describe(std::string_view name, const mca::Setting& setting) {
  return fmt::format("  {} = {:?}  ({})\n", name, setting.value, setting.source);
}

std::string describe(const Parameter& parameter) {
  return describe(parameter.name, parameter.setting) +
         paragraph(fmt::format("{} [{}]", parameter.help, parameter.type), 6);
}

std::string describe(const hfi::Unit& unit) {
  auto lines =
      fmt::format("hfi1_{}: {}, {} of {} contexts free, NUMA node {}", unit.id,
                  hfi::active_port(unit) != nullptr ? "active" : "not active", unit.free_contexts,
                  unit.contexts, unit.numa_node ? std::to_string(*unit.numa_node) : "unknown");
  lines += unit.near.empty() ? "\n" : fmt::format(", CPUs {}\n", text::format_ranges(unit.near));
  for (const auto& port : unit.ports) {
    lines += fmt::format("  port {}: {}, {}, LID {:#x}\n", port.number, port.physical_state,
                         port.state, port.lid);
  }
  return lines;
}

}  // namespace

std::string as_text(const Inventory& inventory) {
  std::string page = "Optional libraries\n\n";
  for (const auto& library : inventory.libraries) page += describe(library);
  page += "\nComponents and priorities (* wins for a job with no options)\n";
  for (const auto& framework : inventory.frameworks) page += describe(framework);
  page += "\nParameters\n\n";
  for (const auto& parameter : inventory.parameters) page += describe(parameter);
  if (!inventory.foreign.empty()) page += "\nPassed to the MPI library as OMPI_MCA_NAME\n\n";
  for (const auto& [name, setting] : inventory.foreign) page += describe(name, setting);
  return page;
}

std::string as_text(const Routes& routes) {
  const auto basis = routes.exact() ? std::string("every route")
                                    : fmt::format("a sample: every route to {} of the daemons",
                                                  routes.survey.examined);
  return fmt::format("component  {}\ndaemons    {}\nmax hops   {}\nmax links  {}\nmeasured   {}\n",
                     routes.component, routes.daemons, routes.survey.max_hops,
                     routes.survey.max_links, basis);
}

std::string as_text(const ess::Self& self) {
  const auto& identity = self.identity;
  return fmt::format(
      "ess={} rank={} size={} local_rank={} local_size={} host={} node_rank={} job={}\n",
      self.component, identity.rank, identity.size, identity.local_rank, identity.local_size,
      self.host, identity.node_rank, identity.job);
}

std::string as_text(const hfi::Units& units) {
  std::string page;
  for (const auto& unit : units) page += describe(unit);
  return units.empty() ? "no HFI units\n" : page;
}

}  // namespace bugle::info
