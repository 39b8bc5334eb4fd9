#include "launcher/options/orte_rules.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <iterator>

#include "runtime/error.hpp"
#include "runtime/mca/registry.hpp"
#include "runtime/text/words.hpp"

namespace bugle::options {
namespace {

using mca::Assignment;
using Assignments = std::vector<Assignment>;

// Each of these gets the assignment under the name that its rule gives.
Assignments as_is(const Assignment& assignment) { return {assignment}; }

Assignment with_value(const Assignment& assignment, std::string value) {
  return {assignment.name, {std::move(value), assignment.setting.source}};
}

Assignments if_on(const Assignment& assignment) {
  return is_on(assignment) ? Assignments{assignment} : Assignments{};
}

Assignments as_boolean(const Assignment& assignment) {
  return {with_value(assignment, is_on(assignment) ? "true" : "false")};
}

Assignments flat_tree(const Assignment& assignment) {
  return is_on(assignment) ? Assignments{with_value(assignment, "1048576")} : Assignments{};
}

// "ssh : rsh" lists agents to try.
Assignments first_agent(const Assignment& assignment) {
  const std::string& agents = assignment.setting.value;
  const auto end = agents == "ssh:rsh" ? agents.find(':') : agents.find(" : ");
  return {with_value(assignment, agents.substr(0, end))};
}

Assignments each_variable(const Assignment& assignment) {
  Assignments variables;
  for (auto& variable : text::split(assignment.setting.value, ";")) {
    variables.push_back(with_value(assignment, std::move(variable)));
  }
  return variables;
}

// A default policy's leave to oversubscribe outlasts a --map-by that replaces the policy.
Assignments mapping_policy(const Assignment& assignment) {
  const auto& [policy, source] = assignment.setting;
  Assignments meant;
  std::string rest;
  for (const auto& word : text::split(policy, ":")) {
    const auto lower = text::lower_case(word);
    if (lower == "oversubscribe" || lower == "nooversubscribe") {
      meant.push_back({"rmaps_oversubscribe", {lower[0] == 'o' ? "true" : "false", source}});
    } else {
      rest += rest.empty() && !policy.starts_with(':') ? word : ':' + word;
    }
  }
  if (!rest.empty()) meant.push_back(with_value(assignment, rest));
  return meant;
}

bool has_component(std::string_view framework, std::string_view name) {
  const auto& frameworks = mca::registry().frameworks;
  const auto found = frameworks.find(framework);
  return found != frameworks.end() &&
         std::ranges::count(found->second.components, name, &mca::ComponentEntry::name) > 0;
}

// Leaves out the components that only ORTE and PRRTE have, but not a misspelt one.
Assignments component_list(const Assignment& assignment) {
  constexpr auto theirs = std::to_array<std::string_view>(
      {"alps", "gridengine", "isolated", "loadleveler", "lsf", "mindist", "pals", "pbs", "ppr",
       "rank_file", "resilient", "round_robin", "seq", "simulator", "slurm", "tm"});
  const std::string& list = assignment.setting.value;
  const bool excludes = text::trim(list).starts_with('^');
  auto names = text::split(text::lower_case(list), excludes ? "^," : ",");
  const auto given = names;
  if (assignment.name == "plm") std::ranges::replace(names, std::string("rsh"), "ssh");
  std::erase_if(names, [&](const std::string& name) {
    return std::ranges::count(theirs, name) > 0 && !has_component(assignment.name, name);
  });
  if (names == given) return {assignment};
  if (names.empty()) return {};
  return {with_value(assignment, fmt::format("{}{}", excludes ? "^" : "", fmt::join(names, ",")))};
}

Assignments refuse_going_on(const Assignment& assignment) {
  if (is_on(assignment)) return {};
  throw bad_input(
      "{}: Bugle always ends a job when a rank fails; to let the others finish, run: sh -c "
      "'PROGRAM || true'",
      assignment.setting.source);
}

// These change what runs, so they cannot go unheeded.
struct Refusal {
  std::string_view theirs;
  std::string_view harmless;  // the value that changes nothing
  std::string_view instead;
};

constexpr auto refusals = std::to_array<Refusal>({
    {"orte_fork_agent", "", "put that command in front of the program"},
    {"orte_default_dash_host", "", "use -H, or orte_default_hostfile"},
    {"orte_set_default_slots", "cores", "state the slots, or use --use-hwthread-cpus"},
    {"mca_base_env_list_delimiter", ";", "give each variable with -x"},
});

struct Rule {
  std::string_view theirs;  // names, parted by spaces
  std::string_view ours;    // a parameter or an option
  Assignments (*convert)(const Assignment&) = as_is;
};

constexpr auto rules = std::to_array<Rule>({
    {"plm", "plm", component_list},
    {"ras", "ras", component_list},
    {"rmaps", "rmaps", component_list},
    {"routed", "routed"},
    {"orte_abort_on_non_zero_status prte_abort_on_non_zero_status", "", refuse_going_on},
    {"plm_rsh_agent plm_ssh_agent orte_rsh_agent", "plm_ssh_agent", first_agent},
    {"plm_rsh_args plm_ssh_args", "plm_ssh_args"},
    {"plm_rsh_no_tree_spawn plm_ssh_no_tree_spawn", "plm_ssh_fan_out", flat_tree},
    {"plm_rsh_num_concurrent plm_ssh_num_concurrent", "plm_ssh_fan_out"},
    {"plm_rsh_priority", "plm_ssh_priority"},
    {"orte_startup_timeout", "plm_launch_timeout", if_on},
    {"routed_radix orte_rml_radix rml_base_radix", "routed_radix_fan_out"},
    {"orte_tmpdir_base", "session_tmpdir"},
    {"orte_default_hostfile", "ras_hostlist_default_file"},
    {"odls_base_sigkill_timeout", "job_grace_period"},
    {"rmaps_base_mapping_policy rmaps_base_schedule_policy rmaps_default_mapping_policy",
     "rmaps_map_by", mapping_policy},
    {"rmaps_base_ranking_policy rmaps_default_ranking_policy", "rmaps_rank_by"},
    {"hwloc_base_binding_policy hwloc_default_binding_policy", "rmaps_bind_to"},
    {"rmaps_base_oversubscribe", "rmaps_oversubscribe", as_boolean},
    {"rmaps_base_no_oversubscribe", "--nooversubscribe", if_on},
    {"rmaps_base_no_schedule_local", "--nolocal", if_on},
    {"rmaps_base_n_pernode rmaps_ppr_n_pernode", "--npernode", if_on},
    {"rmaps_base_n_persocket rmaps_ppr_n_persocket", "--npersocket", if_on},
    {"rmaps_base_pernode rmaps_ppr_pernode", "--pernode", if_on},
    {"rmaps_base_cpus_per_proc rmaps_base_cpus_per_rank", "--cpus-per-rank", if_on},
    {"rmaps_base_display_map", "--display-map", if_on},
    {"rmaps_rank_file_path orte_rankfile", "--rankfile"},
    {"hwloc_base_cpu_set hwloc_base_cpu_list hwloc_default_cpu_list", "--cpu-set"},
    {"hwloc_base_use_hwthreads_as_cpus", "--use-hwthread-cpus", if_on},
    {"hwloc_base_report_bindings", "--report-bindings", if_on},
    {"hwloc_base_topo_file hwloc_use_topo_file", "--topology"},
    {"orte_tag_output", "--tag-output", if_on},
    {"orte_timestamp_output", "--timestamp-output", if_on},
    {"orte_output_filename", "--output-filename"},
    {"orte_execute_quiet", "--quiet", if_on},
    {"mca_base_env_list", "-x", each_variable},
});

// PRRTE renamed ORTE's parameters by their first letter.
std::string as_in_orte(std::string_view name) {
  return name.starts_with("prte_") ? fmt::format("o{}", name.substr(1)) : std::string(name);
}

const Rule* find_rule(std::string_view name) {
  const std::string wanted = as_in_orte(name);
  const auto found = std::ranges::find_if(rules, [&wanted](const Rule& rule) {
    return rule.theirs.find(wanted) != std::string_view::npos &&
           std::ranges::count(text::split(rule.theirs, " "), wanted) > 0;
  });
  return found == rules.end() ? nullptr : &*found;
}

const Refusal* find_refusal(std::string_view name) {
  const auto found = std::ranges::find(refusals, as_in_orte(name), &Refusal::theirs);
  return found == refusals.end() ? nullptr : &*found;
}

// The parameters that start so set up ORTE or PRRTE itself.
// clang-format off
constexpr auto families = std::to_array<std::string_view>({
    "orte", "prte", "oob", "rml", "odls", "iof", "grpcomm", "errmgr", "filem", "regx", "rtc",
    "state", "plm_base", "plm_rsh", "plm_slurm", "plm_tm", "plm_alps", "ras_base", "ras_slurm",
    "ras_simulator", "ras_gridengine", "rmaps_base", "rmaps_default", "routed_base",
    "rmaps_dist", "plm_ssh_assume_same_shell", "plm_ssh_delay", "plm_ssh_disable",
    "plm_ssh_force_ssh", "plm_ssh_pass"});
// clang-format on

}  // namespace

std::optional<Assignments> apply_orte_rule(const Assignment& assignment) {
  const auto& [name, setting] = assignment;
  if (const Refusal* refusal = find_refusal(name)) {
    if (setting.value.empty() || setting.value == refusal->harmless) return Assignments{};
    throw bad_input("{}: {} is not supported; {}", setting.source, name, refusal->instead);
  }
  const Rule* rule = find_rule(name);
  if (rule == nullptr) return std::nullopt;
  return rule->convert({std::string(rule->ours), setting});
}

bool has_orte_rule(std::string_view name) {
  return find_rule(name) != nullptr || find_refusal(name) != nullptr;
}

bool is_needless(std::string_view name) {
  // Open MPI 4's ranks read these two themselves.
  if (name == "orte_precondition_transports" || name == "orte_base_help_aggregate") return false;
  const bool in_family = std::ranges::any_of(families, [name](std::string_view family) {
    return name == family || (name.starts_with(family) && name[family.size()] == '_');
  });
  return in_family && !mca::registry().parameters.contains(name);
}

void refuse_if_misspelt(const Assignment& assignment) {
  std::vector<std::string> known;
  for (const Rule& rule : rules) {
    std::ranges::move(text::split(rule.theirs, " "), std::back_inserter(known));
  }
  const std::string name = as_in_orte(assignment.name.substr(0, 80));
  const std::string nearest = text::nearest(name, known);
  if (text::edit_distance(name, nearest) > 2) return;
  throw bad_input("{}: unknown parameter {}; did you mean {}?", assignment.setting.source,
                  assignment.name, nearest);
}

bool is_on(const Assignment& assignment) {
  const auto word = text::lower_case(text::trim(assignment.setting.value));
  constexpr auto off =
      std::to_array<std::string_view>({"", "0", "f", "false", "no", "off", "disabled"});
  return std::ranges::find(off, word) == off.end();
}

}  // namespace bugle::options
