#include "launcher/rmaps/policy.hpp"

#include <algorithm>
#include <iterator>

#include "launcher/rmaps/syntax.hpp"
#include "runtime/error.hpp"
#include "runtime/mca/parameter.hpp"

namespace bugle::rmaps {
namespace {

using By = Mapping::By;

const mca::Parameter<std::string> map_by{"rmaps_map_by", "", "The default for --map-by."};
const mca::Parameter<std::string> rank_by{"rmaps_rank_by", "", "The default for --rank-by."};
const mca::Parameter<std::string> bind_to{"rmaps_bind_to", "", "The default for --bind-to."};
const mca::Parameter<bool> oversubscribe{"rmaps_oversubscribe", false,
                                         "Let a job pass its slots, as --oversubscribe does."};

Typed option(std::string_view name, const std::string& value) {
  return {value, fmt::format("{} {}", name, value)};
}

Typed setting(const mca::Parameter<std::string>& parameter, const mca::Settings& settings) {
  Typed typed = option(parameter.name(), parameter(settings));
  if (!typed.value.empty())
    typed.origin += fmt::format(" ({})", settings.at(parameter.name()).source);
  return typed;
}

std::uint32_t checked(std::string_view name, std::uint32_t count) {
  if (count > 0 && count <= max_ranks_per_host) return count;
  throw bad_input("{} takes a count from 1 to {}, not {}", name, max_ranks_per_host, count);
}

// A default mapping yields to any option that chooses one, but its OVERSUBSCRIBE and NOLOCAL stay.
void read_mapping(const Directives& directives, const mca::Settings& settings, Policy& policy) {
  Policy defaults;
  const Typed typed = setting(map_by, settings);
  if (!typed.value.empty()) parse_map_by(typed, defaults);
  const bool chosen = (!directives.map_by.empty() && !directives.map_by.starts_with(':')) ||
                      directives.ranks_per_host || directives.ranks_per_package ||
                      directives.hydra_ppn || !directives.rankfile.empty();
  if (!chosen) policy = defaults;

  Mapping& mapping = policy.mapping;
  mapping.oversubscribe = directives.oversubscribe;
  if (!directives.map_by.empty()) parse_map_by(option("--map-by", directives.map_by), policy);
  if (!mapping.oversubscribe) mapping.oversubscribe = defaults.mapping.oversubscribe;
  if (!mapping.oversubscribe && oversubscribe(settings)) mapping.oversubscribe = true;
  mapping.no_local = mapping.no_local || directives.no_local || defaults.mapping.no_local;
  mapping.wrap_around = directives.wrap_around || directives.hydra_ppn;
}

// These options are mappings too, so they go only with a --map-by that leaves the counts open.
void replace_mapping(std::string_view name, By by, Mapping& mapping) {
  if (mapping.by != By::slot && mapping.by != By::node && mapping.by != By::object) {
    throw bad_input("{} and another option both say where the ranks go; keep one", name);
  }
  mapping.by = by;
  mapping.given = true;
}

void read_shorthands(const Directives& directives, Policy& policy) {
  Mapping& mapping = policy.mapping;
  if (directives.ranks_per_package) {
    replace_mapping("--npersocket", By::ppr, mapping);
    mapping.count = checked("--npersocket", *directives.ranks_per_package);
    mapping.object = Level::package;
  }
  if (directives.ranks_per_host) {
    replace_mapping("-N", By::per_host, mapping);
    mapping.count = checked("-N", *directives.ranks_per_host);
  }
  if (directives.hydra_ppn) {
    replace_mapping("-ppn", By::blocks, mapping);
    mapping.count = checked("-ppn", *directives.hydra_ppn);
  }
  if (!directives.rankfile.empty()) {
    replace_mapping("--rankfile", By::rankfile, mapping);
    mapping.file = directives.rankfile;
  }
}

void read_cpus(const Directives& directives, Policy& policy) {
  if (directives.use_hwthreads) policy.cpus.unit = policy.cpus.slot = Level::hwthread;
  if (directives.cpus_per_rank) {
    policy.cpus.per_rank = checked("--cpus-per-rank", *directives.cpus_per_rank);
  }
  if (directives.cpu_set.empty()) return;
  parse_cpu_set(option("--cpu-set", directives.cpu_set), policy);
  if (!policy.mapping.given) policy.mapping.by = By::cpu_list;
}

bool binding_contradicts_width(const Policy& policy) {
  const Binding& binding = policy.binding;
  return policy.cpus.per_rank > 1U && binding.given &&
         (binding.to == Binding::To::nothing || binding.object < Level::core);
}

// Of the two, a default yields to what was typed.
void read_binding(const Directives& directives, const mca::Settings& settings, Policy& policy) {
  const bool is_typed = !directives.bind_to.empty();
  const Typed typed =
      is_typed ? option("--bind-to", directives.bind_to) : setting(bind_to, settings);
  // Hydra goes round the CPUs again, as it does round the hosts.
  policy.binding.overload_allowed =
      !typed.value.empty() &&
      (policy.mapping.wrap_around || typed.origin.ends_with("HYDRA_BINDING)"));
  if (!typed.value.empty()) parse_bind_to(typed, policy);
  if (!binding_contradicts_width(policy)) return;
  Policy mapped;
  if (!directives.map_by.empty()) parse_map_by(option("--map-by", directives.map_by), mapped);
  const bool is_width_typed = directives.cpus_per_rank || mapped.cpus.per_rank;
  if (is_width_typed && !is_typed) policy.binding = {};
  if (is_typed && !is_width_typed) policy.cpus.per_rank.reset();
}

// Several CPUs for each rank are a binding in themselves, and cannot come out of one core.
void bind_to_several(Policy& policy) {
  Binding& binding = policy.binding;
  if (binding_contradicts_width(policy)) {
    throw bad_input("PE={} binds each rank to that many CPUs; drop --bind-to, or bind to core",
                    *policy.cpus.per_rank);
  }
  if (policy.mapping.object == Level::hwthread) policy.cpus.unit = Level::hwthread;
  if (binding.given) policy.cpus.unit = binding.object;
  binding.to = Binding::To::object;
  binding.object = policy.cpus.unit;
  binding.given = true;
  if (policy.mapping.object >= policy.cpus.unit && policy.mapping.by != By::ppr) {
    policy.mapping.object.reset();
    if (policy.mapping.by == By::object) policy.mapping.by = By::slot;
  }
}

void imply_binding(Policy& policy) {
  const Mapping& mapping = policy.mapping;
  Binding& binding = policy.binding;
  if (mapping.oversubscribe == true) {
    binding.to = Binding::To::nothing;
  } else if (policy.cpus.per_rank || mapping.object || mapping.by == By::ppr) {
    binding.to = Binding::To::object;
    binding.object = policy.cpus.per_rank ? policy.cpus.unit : mapping.object.value_or(Level::numa);
  }
}

void settle_binding(Policy& policy) {
  Binding& binding = policy.binding;
  if (policy.mapping.by == By::rankfile) {
    if (binding.to != Binding::To::nothing) binding.to = Binding::To::list;
  } else if (policy.cpus.per_rank > 1U) {
    bind_to_several(policy);
  } else if (policy.cpus.ordered) {
    if (policy.cpus.allowed.empty()) throw bad_input("ORDERED needs a list; give --cpu-set");
    if (binding.given && binding.object >= Level::core) policy.cpus.unit = binding.object;
    binding = {Binding::To::object, policy.cpus.unit, true, binding.overload_allowed};
  } else if (policy.mapping.by == By::cpu_list &&
             !(binding.given && binding.object < Level::core)) {
    binding.to = Binding::To::nothing;  // which leaves each rank all of the list
  } else if (!binding.given) {
    imply_binding(policy);
  } else if (binding.to == Binding::To::object && !policy.mapping.given) {
    policy.mapping.by = By::object;
    policy.mapping.object = binding.object;
  }
  const bool binds_threads = binding.to == Binding::To::object && binding.object == Level::hwthread;
  if (binds_threads || policy.mapping.object == Level::hwthread) policy.cpus.unit = Level::hwthread;
}

Ranking::By implied_ranking(const Mapping& mapping) {
  if (mapping.by == By::blocks) return Ranking::By::mapping;
  if (mapping.by == By::node) return Ranking::By::node;
  if (mapping.by != By::object) return Ranking::By::slot;
  return mapping.span ? Ranking::By::span : Ranking::By::fill;
}

void read_rank_list(Policy& policy) {
  const Mapping& mapping = policy.mapping;
  policy.ranking = {Ranking::By::mapping};
  if (mapping.file.empty()) return;
  policy.rank_list =
      mapping.by == By::seq ? read_sequence_file(mapping.file) : read_rank_file(mapping.file);
  std::ranges::copy_if(policy.rank_list.hosts, std::back_inserter(policy.hosts_named),
                       [](const std::string& name) { return !name.starts_with('+'); });
}

}  // namespace

Policy read_policy(const Directives& directives, const mca::Settings& settings) {
  Policy policy;
  read_mapping(directives, settings, policy);
  read_shorthands(directives, policy);
  read_cpus(directives, policy);
  policy.gpus_per_rank = directives.gpus_per_rank;

  read_binding(directives, settings, policy);
  settle_binding(policy);

  Mapping& mapping = policy.mapping;
  // Under Hydra, an object says only where a host's ranks go on it.
  const bool leaves_hosts_open = !mapping.given || (mapping.by == By::object && !mapping.span);
  if (mapping.wrap_around && leaves_hosts_open) mapping.by = By::blocks;
  policy.ranking.by = implied_ranking(mapping);
  const Typed ranking = directives.rank_by.empty() ? setting(rank_by, settings)
                                                   : option("--rank-by", directives.rank_by);
  if (!ranking.value.empty()) parse_rank_by(ranking, policy);

  if (mapping.by == By::seq || mapping.by == By::rankfile) {
    read_rank_list(policy);
  } else if (!mapping.file.empty()) {
    throw bad_input("FILE= goes only with --map-by seq or rankfile");
  }
  return policy;
}

}  // namespace bugle::rmaps
