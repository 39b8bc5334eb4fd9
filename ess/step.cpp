#include "ess/step.hpp"

#include <unistd.h>

#include <algorithm>
#include <numeric>

#include "ess/variables.hpp"
#include "runtime/job/slurm_steps.hpp"
#include "runtime/mca/parameter.hpp"
#include "runtime/text/ranges.hpp"
#include "runtime/text/words.hpp"

namespace bugle::ess {
namespace {

const mca::Parameter<bool> derive_layout{
    "ess_slurm_derive_layout", true,
    "Work out each task's host from Slurm's variables where they suffice. If false, the tasks "
    "always tell each other."};

constexpr std::string_view hosts_variable = "SLURM_STEP_NODELIST";
constexpr std::string_view tasks_variable = "SLURM_STEP_TASKS_PER_NODE";

template <class Parse>
auto read_list(const Environment& environment, std::string_view name, Parse parse) {
  const auto& value = required(environment, name);
  try {
    return parse(value);
  } catch (const Error& error) {
    throw bad_input("{}: {}", name, error.what());
  }
}

struct Layout {
  std::vector<std::string> hosts;
  std::vector<std::uint32_t> tasks;
  HostIndex own = 0;
};

HostIndex read_own_host(const Environment& environment, const std::vector<std::string>& hosts) {
  const auto own = text::parse_count(required(environment, "SLURM_NODEID"));
  if (own && *own < hosts.size()) return *own;
  throw contradiction(environment, "SLURM_NODEID", hosts_variable);
}

Layout read_layout(const Environment& environment, std::uint32_t size) {
  Layout layout{read_list(environment, hosts_variable, &text::expand_host_list),
                read_list(environment, tasks_variable, &text::expand_counts)};
  if (layout.tasks.size() != layout.hosts.size()) {
    throw contradiction(environment, tasks_variable, hosts_variable);
  }
  if (std::accumulate(layout.tasks.begin(), layout.tasks.end(), std::uint64_t{0}) != size) {
    throw contradiction(environment, tasks_variable, step_size_variable(environment));
  }
  layout.own = read_own_host(environment, layout.hosts);
  return layout;
}

// How many ranks a host gets in one turn; nothing where the variables do not fix the layout.
std::optional<std::uint32_t> read_plane(const Environment& environment) {
  const auto value = text::lower_case(value_of(environment, "SLURM_DISTRIBUTION"));
  const auto kind = value.substr(0, value.find_first_of(":,="));
  if (kind.empty() || kind == "*" || kind == "block") return max_ranks;
  if (kind == "arbitrary" || kind == "unknown") return std::nullopt;
  if (kind != "cyclic" && kind != "plane") {
    throw bad_input("{} is not block, cyclic, plane or arbitrary",
                    quote(environment, "SLURM_DISTRIBUTION"));
  }
  // Slurm then deals by each host's CPUs, which it does not show.
  if (environment.contains("SLURM_OVERCOMMIT")) return std::nullopt;
  return kind == "cyclic" ? 1 : read_size(environment, "SLURM_DIST_PLANESIZE");
}

std::vector<Rank> read_neighbours(const Environment& environment, const Place& place,
                                  std::uint32_t count) {
  std::vector<Rank> ranks;
  for (const auto& word : text::split(value_of(environment, "SLURM_GTIDS"), ",")) {
    const auto rank = text::parse_count(word);
    if (!rank || *rank >= place.size || (!ranks.empty() && *rank <= ranks.back())) {
      throw bad_input("{} is not a rising list of ranks below {}",
                      quote(environment, "SLURM_GTIDS"), place.size);
    }
    ranks.push_back(*rank);
  }
  if (!ranks.empty() && ranks.size() != count) {
    throw contradiction(environment, "SLURM_GTIDS", tasks_variable);
  }
  return ranks;
}

void add_dealt_hosts(Place& place, const Environment& environment, Layout layout,
                     std::uint32_t plane) {
  auto host_of_rank = deal(layout.tasks, plane);
  std::vector<Rank> neighbours;
  for (Rank rank = 0; rank < place.size; ++rank) {
    if (host_of_rank[rank] == layout.own) neighbours.push_back(rank);
  }
  if (!place.neighbours.empty() && place.neighbours != neighbours) {
    throw bad_input("{} contradicts {}; if srun set both, set BUGLE_MCA_{}=false",
                    quote(environment, "SLURM_GTIDS"), quote(environment, "SLURM_DISTRIBUTION"),
                    derive_layout.name());
  }
  place.neighbours = std::move(neighbours);
  place.host_of = [hosts = std::move(layout.hosts), host_of_rank = std::move(host_of_rank)](
                      Rank rank) { return hosts[host_of_rank[rank]]; };
}

void require_own_seat(const Environment& environment, const Place& place) {
  const auto own = std::ranges::find(place.neighbours, place.rank);
  if (own == place.neighbours.end()) {
    throw contradiction(environment, "SLURM_PROCID",
                        environment.contains("SLURM_GTIDS") ? "SLURM_GTIDS" : "SLURM_NODEID");
  }
  if (environment.contains("SLURM_LOCALID") &&
      value_of(environment, "SLURM_LOCALID") != std::to_string(own - place.neighbours.begin())) {
    throw contradiction(environment, "SLURM_LOCALID", "SLURM_PROCID");
  }
}

Place identify(const Environment& environment) {
  if (!text::parse_count(required(environment, "SLURM_STEP_ID"))) {
    throw bad_input("{} is not a number", quote(environment, "SLURM_STEP_ID"));
  }
  const auto size_variable = step_size_variable(environment);
  return {.job = fmt::format("slurm.{}.{}", required(environment, "SLURM_JOB_ID"),
                             value_of(environment, "SLURM_STEP_ID")),
          .rank = read_index(environment, "SLURM_PROCID", size_variable),
          .size = read_size(environment, size_variable)};
}

}  // namespace

bool is_in_step(const Environment& environment) {
  return environment.contains("SLURM_STEP_ID") &&
         text::parse_count(value_of(environment, "SLURM_STEP_ID")).value_or(0) < first_special_step;
}

bool is_task_itself(const Environment& environment) {
  return is_in_step(environment) &&
         value_of(environment, "SLURM_TASK_PID") == std::to_string(::getpid());
}

bool is_of_outer_step(const Environment& environment, std::string_view name) {
  return is_in_step(environment) && !name.ends_with('.' + value_of(environment, "SLURM_STEP_ID"));
}

std::string_view step_size_variable(const Environment& environment) {
  const bool has_only_total =
      environment.contains("SLURM_NTASKS") && !environment.contains("SLURM_STEP_NUM_TASKS");
  return has_only_total ? "SLURM_NTASKS" : "SLURM_STEP_NUM_TASKS";
}

std::vector<HostIndex> deal(std::span<const std::uint32_t> tasks_of_host, std::uint32_t plane) {
  std::vector<std::pair<HostIndex, std::uint32_t>> wanting;
  for (const auto tasks : tasks_of_host) wanting.emplace_back(wanting.size(), tasks);
  std::vector<HostIndex> host_of_rank;
  while (!wanting.empty()) {
    for (auto& [host, tasks] : wanting) {
      const auto dealt = std::min(tasks, plane);
      host_of_rank.insert(host_of_rank.end(), dealt, host);
      tasks -= dealt;
    }
    std::erase_if(wanting, [](const auto& entry) { return entry.second == 0; });
  }
  return host_of_rank;
}

Place place_in_step(const mca::Settings& settings, const Environment& environment) {
  auto place = identify(environment);
  // The parts of a heterogeneous job may each have a layout of their own.
  if (environment.contains("SLURM_HET_SIZE")) {
    place.host = required(environment, "SLURMD_NODENAME");
    return place;
  }
  auto layout = read_layout(environment, place.size);
  place.host = layout.hosts[layout.own];
  place.neighbours = read_neighbours(environment, place, layout.tasks[layout.own]);
  if (const auto plane = read_plane(environment); plane && derive_layout(settings)) {
    add_dealt_hosts(place, environment, std::move(layout), *plane);
  }
  if (!place.neighbours.empty()) require_own_seat(environment, place);
  return place;
}

}  // namespace bugle::ess
