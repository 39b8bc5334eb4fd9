#include "launcher/options/foreign_parameters.hpp"

#include <fmt/core.h>

#include "launcher/options/orte_rules.hpp"
#include "runtime/mca/names.hpp"

namespace bugle::options {
namespace {

using mca::Assignment;
using Assignments = std::vector<Assignment>;

Assignments from_hydra_variables(const Environment& environment) {
  Assignments implied;
  const auto imply = [&](const char* variable, const char* ours) {
    const std::string value = value_of(environment, variable);
    if (!value.empty()) implied.push_back({ours, {value, fmt::format("environment {}", variable)}});
  };
  imply("HYDRA_HOST_FILE", "ras_hostlist_default_file");
  imply("HYDRA_BINDING", "rmaps_bind_to");
  imply("HYDRA_MAPPING", "rmaps_map_by");
  imply("HYDRA_IFACE", "-iface");
  imply("MPIEXEC_TIMEOUT", "--timeout");
  imply("MPIEXEC_UNIVERSE_SIZE", "-usize");
  imply("BUGLE_DVM", "--dvm");
  // Slurm sets these to make Hydra call srun, whose arguments are not for ssh.
  std::string launcher = value_of(environment, "HYDRA_LAUNCHER");
  const char* const chosen_by = launcher.empty() ? "HYDRA_BOOTSTRAP" : "HYDRA_LAUNCHER";
  launcher = value_of(environment, chosen_by);
  if (launcher == "rsh") imply(chosen_by, "plm_ssh_agent");
  if (launcher.empty() || launcher == "ssh" || launcher == "rsh") {
    imply("HYDRA_BOOTSTRAP_EXEC", "plm_ssh_agent");
    imply("HYDRA_LAUNCHER_EXEC", "plm_ssh_agent");
    imply("HYDRA_LAUNCHER_EXTRA_ARGS", "plm_ssh_args");
  }
  return implied;
}

Assignments without_options(Assignments assignments) {
  std::erase_if(assignments, is_option);
  return assignments;
}

}  // namespace

Assignments translate_with_options(const Assignment& assignment, std::vector<std::string>& notes) {
  const auto& [name, setting] = assignment;
  if (const auto meant = apply_orte_rule(assignment)) {
    if (!meant->empty()) return *meant;
  } else if (is_needless(name)) {
    refuse_if_misspelt(assignment);
  } else {
    return {assignment};
  }
  notes.push_back(no_effect_note(name, setting.source));
  return {};
}

Assignments implied_with_options(const Environment& environment) {
  Assignments implied = from_hydra_variables(environment);
  for (const auto& [variable, value] : environment) {
    constexpr std::size_t prefix_size = std::string_view("OMPI_MCA_").size();
    const bool theirs = variable.starts_with("OMPI_MCA_") || variable.starts_with("PRTE_MCA_");
    if (!theirs || value.empty()) continue;
    const Assignment given{variable.substr(prefix_size), {value, "environment " + variable}};
    if (const auto meant = apply_orte_rule(given)) {
      implied.insert(implied.end(), meant->begin(), meant->end());
    }
  }
  return implied;
}

Assignments translate_parameter(const Assignment& assignment, std::vector<std::string>& notes) {
  return without_options(translate_with_options(assignment, notes));
}

Assignments implied_parameters(const Environment& environment) {
  return without_options(implied_with_options(environment));
}

bool is_launcher_parameter(std::string_view name) {
  return has_orte_rule(name) || mca::owner_of(name) == mca::Owner::bugle;
}

std::string no_effect_note(std::string_view name, std::string_view source) {
  return fmt::format("{}: {} is accepted and has no effect, since Bugle needs no such setting",
                     source, name);
}

}  // namespace bugle::options
