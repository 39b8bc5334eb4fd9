#include <sched.h>
#include <unistd.h>

#include <algorithm>

#include "launcher/ras/scheduler.hpp"
#include "runtime/job/slurm_steps.hpp"
#include "runtime/text/ranges.hpp"
#include "runtime/text/words.hpp"

namespace bugle::ras {
namespace {

using Counts = std::vector<std::uint32_t>;

std::uint32_t positive(std::string_view text) {
  const auto count = text::parse_count(text);
  if (!count || *count == 0) throw bad_input("{:?} is not a count", text.substr(0, 40));
  return *count;
}

Counts expand_counts(std::string_view value, std::size_t hosts) {
  Counts counts = text::expand_counts(value);
  if (counts.size() != hosts) {
    throw bad_input("{:?} does not give one count for each of the {} hosts in SLURM_JOB_NODELIST",
                    value.substr(0, 80), hosts);
  }
  if (const auto [least, most] = std::ranges::minmax(counts);
      least == 0 || most > max_ranks_per_host) {
    throw bad_input("{:?} has a count outside 1 to {}", value.substr(0, 80), max_ranks_per_host);
  }
  return counts;
}

Mentions expand_nodes(const std::string& value) {
  Mentions nodes = parse_host_lists({value});
  std::vector<std::string_view> names;
  for (const auto& node : nodes) names.emplace_back(node.host.name);
  std::ranges::sort(names);
  if (value.find_first_of(":@") != std::string::npos ||
      std::ranges::adjacent_find(names) != names.end()) {
    throw bad_input("{:?} is not a list of distinct nodes", value.substr(0, 80));
  }
  return nodes;
}

bool is_bound_to_fewer(std::uint32_t cpus) {
  cpu_set_t own;
  if (sched_getaffinity(0, sizeof own, &own) != 0) return false;
  return CPU_COUNT(&own) < std::min<long>(cpus, sysconf(_SC_NPROCESSORS_ONLN));
}

// In a heterogeneous salloc, each variable exists only for each part. srun takes the first.
Environment of_first_part(const Environment& environment) {
  constexpr std::string_view suffix = "_HET_GROUP_0";
  Environment own;
  const bool is_in_parts = !environment.contains("SLURM_JOB_NODELIST");
  for (const auto& [name, value] : environment) {
    if (!name.starts_with("SLURM")) continue;
    const bool is_the_firsts = is_in_parts && name.ends_with(suffix);
    own[name.substr(0, name.size() - (is_the_firsts ? suffix.size() : 0))] = value;
  }
  return own;
}

class Slurm : public Allocator {
 public:
  explicit Slurm(const Environment& environment) : environment_(of_first_part(environment)) {}

  Mentions grant() const override {
    Mentions nodes = read_nodes();
    const Counts slots = read_slots(nodes.size());
    // In `srun -n 1 bugle`, that task is the launcher, and says nothing of how many ranks it wants.
    if (in_step() && slots == Counts{1}) return nodes;
    for (std::size_t node = 0; node < nodes.size(); ++node) {
      nodes[node] = {.host = nodes[node].host, .slots = slots[node]};
    }
    return nodes;
  }

  Terms terms() const override {
    const Mentions nodes = read_nodes();
    const Counts cpus = read_cpus(nodes.size());
    Terms terms{.may_be_here = 0, .this_host = value("SLURMD_NODENAME")};
    if (has("SLURM_CPUS_PER_TASK")) terms.task_cpus = {cpus_per_task(), std::ranges::max(cpus)};
    for (std::size_t node = 0; node < nodes.size(); ++node) {
      if (nodes[node].host.name != terms.this_host) continue;
      terms.launcher_is_confined = has("SLURM_STEP_ID") && is_bound_to_fewer(cpus[node]);
    }
    return terms;
  }

 private:
  std::string value(std::string_view name) const { return value_of(environment_, name); }
  bool has(std::string_view name) const { return !value(name).empty(); }

  bool in_step() const {
    if (!has("SLURM_STEP_ID")) return false;
    return value("SLURM_STEP_ID") == "0" || count_in("SLURM_STEP_ID") < first_special_step;
  }

  std::uint32_t count_in(std::string_view name) const {
    return read_variable(environment_, name, positive);
  }

  std::uint32_t cpus_per_task() const {
    return has("SLURM_CPUS_PER_TASK") ? count_in("SLURM_CPUS_PER_TASK") : 1;
  }

  Counts counts_in(std::string_view name, std::size_t hosts) const {
    return read_variable(environment_, name,
                         [hosts](const std::string& runs) { return expand_counts(runs, hosts); });
  }

  Mentions read_nodes() const {
    Mentions nodes = read_variable(environment_, "SLURM_JOB_NODELIST", expand_nodes);
    // Some versions of srun put the step's count there.
    if (!in_step() && has("SLURM_JOB_NUM_NODES") &&
        count_in("SLURM_JOB_NUM_NODES") != nodes.size()) {
      throw bad_input("SLURM_JOB_NUM_NODES is {}, but SLURM_JOB_NODELIST names {}",
                      value("SLURM_JOB_NUM_NODES"), nodes.size());
    }
    return nodes;
  }

  Counts read_cpus(std::size_t hosts) const {
    const bool tasks_alone = !has("SLURM_JOB_CPUS_PER_NODE") && has("SLURM_TASKS_PER_NODE");
    Counts cpus =
        counts_in(tasks_alone ? "SLURM_TASKS_PER_NODE" : "SLURM_JOB_CPUS_PER_NODE", hosts);
    for (auto& count : cpus) count *= tasks_alone ? cpus_per_task() : 1;
    return cpus;
  }

  // A step overwrites the job's counts of tasks with its own, which stand for the job only where
  // it has several tasks and all the nodes, as `srun -n 8 --pty bash` does.
  Counts read_slots(std::size_t hosts) const {
    const bool tasks_are_the_jobs =
        !in_step() || (value("SLURM_STEP_NODELIST") == value("SLURM_JOB_NODELIST") &&
                       value("SLURM_TASKS_PER_NODE") != "1");
    if (tasks_are_the_jobs && has("SLURM_TASKS_PER_NODE")) {
      return counts_in("SLURM_TASKS_PER_NODE", hosts);
    }
    Counts slots = read_cpus(hosts);
    for (auto& count : slots) count = std::max(count / cpus_per_task(), 1U);
    return slots;
  }

  Environment environment_;
};

mca::Offer<Allocator> open(const mca::Settings&, const Context& context) {
  if (!context.has("SLURM_JOB_ID")) return mca::Unavailable{"SLURM_JOB_ID is not set"};
  return std::make_unique<Slurm>(*context.environment);
}

const mca::Component component{framework, "slurm", 80, "The nodes of a Slurm allocation.", open};

}  // namespace
}  // namespace bugle::ras
