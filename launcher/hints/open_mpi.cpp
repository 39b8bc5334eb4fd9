#include "launcher/hints/open_mpi.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <vector>

#include "runtime/text/words.hpp"

namespace bugle::hints {
namespace {

using Names = std::vector<std::string>;

constexpr std::string_view variable_prefix = "OMPI_MCA_";

// Components that stand on one outside library, and so are wanted or useless together.
struct Family {
  std::vector<std::pair<std::string, std::string>> members;  // framework, component
  bool (*could_use)(const Hardware&);
  bool (*is_tuned)(const Environment&) = [](const Environment&) { return false; };
};

bool has_fabric(const Hardware& hardware) { return hardware.fabric; }
bool has_any_device(const Hardware& hardware) {
  return hardware.fabric || hardware.accelerator || hardware.kernel_copy;
}

bool is_ucx_tuned(const Environment& environment) {
  return environment.contains("UCX_TLS") || environment.contains("UCX_NET_DEVICES");
}

// Open MPI passes over the tcp provider by itself, so that one is meant for another library.
bool is_libfabric_tuned(const Environment& environment) {
  return environment.contains("FI_PROVIDER") && value_of(environment, "FI_PROVIDER") != "tcp";
}

Family ucx() {
  return {{{"pml", "ucx"}, {"osc", "ucx"}, {"btl", "uct"}, {"coll", "ucc"}, {"coll", "hcoll"}},
          has_any_device,
          is_ucx_tuned};
}

std::vector<Family> families() {
  return {ucx(),
          {{{"mtl", "ofi"}, {"btl", "ofi"}}, has_any_device, is_libfabric_tuned},
          {{{"btl", "openib"}, {"btl", "usnic"}}, has_fabric},
          {{{"mtl", "psm"}}, [](const Hardware& hardware) { return hardware.true_scale; }},
          {{{"mtl", "psm2"}}, [](const Hardware& hardware) { return hardware.omni_path; }}};
}

// A framework's value: "a,b" allows only those, and "^a,b" all but those.
struct Selection {
  explicit Selection(const std::string& value)
      : names(text::split(value, "^,")), allows_only(!names.empty() && !value.starts_with('^')) {}

  bool lists(std::string_view name) const {
    return std::find(names.begin(), names.end(), name) != names.end();
  }
  bool permits(std::string_view name) const { return lists(name) == allows_only; }

  Names names;
  bool allows_only;
};

// Selecting a member, or tuning one, shows that somebody wants the family.
bool is_asked_for(const Family& family, const Environment& parameters) {
  for (const auto& [framework, component] : family.members) {
    const Selection selection(value_of(parameters, framework));
    if (selection.allows_only && selection.lists(component)) return true;
    if (has_prefix(parameters, fmt::format("{}_{}_", framework, component)) ||
        has_prefix(parameters, fmt::format("opal_common_{}_", component))) {
      return true;
    }
  }
  return false;
}

// Without ob1 over TCP, what we would exclude may be all that is left.
bool has_plain_path(const Environment& parameters, bool on_one_host) {
  const Selection btl(value_of(parameters, "btl"));
  return Selection(value_of(parameters, "pml")).permits("ob1") &&
         (btl.permits("tcp") || (on_one_host && (btl.permits("vader") || btl.permits("sm"))));
}

// Open MPI 4 has pt2pt for one-sided operations over TCP, and Open MPI 5 has rdma.
bool is_last_one_sided(const std::string& framework, const Selection& selection) {
  return framework == "osc" && (selection.lists("pt2pt") || selection.lists("rdma"));
}

// Fault tolerance brings a file of its own, whose exclusions ours would replace.
bool names_other_files(const Environment& parameters) {
  if (parameters.contains("mpi_ft_enable")) return true;
  return std::any_of(parameters.begin(), parameters.end(), [](const auto& entry) {
    return entry.first.starts_with("mca_") && entry.first.find("file") != std::string::npos;
  });
}

}  // namespace

Environment open_mpi_variables(const Environment& environment) {
  Environment parameters;
  for (const auto& [name, value] : environment) {
    if (name.starts_with(variable_prefix)) parameters[name.substr(variable_prefix.size())] = value;
  }
  return parameters;
}

bool asks_for_ucx(const Environment& parameters, bool on_one_host) {
  return is_asked_for(ucx(), parameters) || !has_plain_path(parameters, on_one_host);
}

Environment open_mpi_exclusions(const OpenMpiSettings& settings, const Hardware& hardware) {
  auto parameters = settings.from_variables;
  parameters.insert(settings.from_files.begin(), settings.from_files.end());
  if (names_other_files(parameters) || !has_plain_path(parameters, settings.on_one_host)) return {};

  Environment hints;
  for (const auto& family : families()) {
    if (family.could_use(hardware) || family.is_tuned(settings.environment) ||
        is_asked_for(family, parameters)) {
      continue;
    }
    for (const auto& [framework, component] : family.members) {
      Selection selection(value_of(parameters, framework));
      if (settings.from_variables.contains(framework) || selection.allows_only ||
          selection.lists(component) || is_last_one_sided(framework, selection)) {
        continue;
      }
      selection.names.push_back(component);
      parameters[framework] = fmt::format("^{}", fmt::join(selection.names, ","));
      hints[std::string(variable_prefix) + framework] = parameters[framework];
    }
  }
  return hints;
}

}  // namespace bugle::hints
