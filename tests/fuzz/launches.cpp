// What a user or a scheduler writes. Each goes the launcher's way, as far as the placed ranks.

#include <algorithm>

#include "ess/step.hpp"
#include "launcher/options/request.hpp"
#include "launcher/rmaps/mapper.hpp"
#include "launcher/streams/pattern.hpp"
#include "runtime/os/hwloc.hpp"
#include "runtime/text/words.hpp"
#include "tests/fuzz/target.hpp"
#include "transport/hfi/request.hpp"

namespace bugle::fuzz {
namespace {

using Words = std::vector<std::string>;

// Larger jobs are read but not placed, which would take seconds under the sanitizers.
constexpr std::uint64_t most_placed = 512;

// With no slash and no NUL, it can name no file outside the private folder, and can be an argument.
std::string confined(std::string_view input) {
  std::string text(input);
  std::erase_if(text, [](char letter) { return letter == '/' || letter == '\0'; });
  return text;
}

Words lines_of(std::string_view input) { return text::split(confined(input), "\n"); }

Environment variables_in(std::string_view input) {
  Environment environment;
  for (const auto& line : lines_of(input)) {
    const auto equals = line.find('=');
    if (equals != line.npos) environment[line.substr(0, equals)] = line.substr(equals + 1);
  }
  return environment;
}

bool is_small(const rmaps::Problem& problem) {
  std::uint64_t ranks = std::uint64_t{problem.policy->mapping.count} * problem.topologies.size();
  for (const auto count : problem.ranks) ranks += count.value_or(0);
  for (const auto& app : problem.allocation->apps) {
    for (const auto& share : app.shares) ranks += share.slots.value_or(8);
  }
  return ranks <= most_placed;
}

void require_a_seat_for_each_rank(const Placement& placement) {
  std::vector<std::size_t> ranks_on(placement.layout_of_host.size());
  for (const HostIndex host : placement.host_of_rank) ++ranks_on.at(host);
  require(!placement.host_of_rank.empty(), "a job has a rank");
  for (std::size_t host = 0; host < ranks_on.size(); ++host) {
    if (ranks_on[host] == 0) continue;
    require(placement.layouts.at(placement.layout_of_host[host]).seats.size() == ranks_on[host],
            "each rank has one seat");
  }
}

void place(const options::Request& request, const Environment& environment) {
  static const Topology topology = os::Hwloc::from_xml_file(TOPOLOGY).summary();
  const auto policy = rmaps::read_policy(request.placement, request.settings);
  rmaps::Problem problem{.policy = &policy, .environment = &environment};
  std::vector<ras::HostSources> sources;
  for (const auto& app : request.apps) {
    sources.push_back(app.hosts.empty() ? ras::HostSources{policy.hosts_named} : app.hosts);
    problem.ranks.push_back(app.ranks);
  }
  const auto allocation = ras::allocate(sources, request.settings, environment, ras::Resolve::no);
  problem.allocation = &allocation;
  problem.topologies.assign(allocation.hosts.size(), &topology);
  if (!is_small(problem)) return;
  require_a_seat_for_each_rank(rmaps::place(problem, request.settings).placement);
}

void plan(Words words, const Environment& environment = {}) {
  words.insert(words.begin(), "bugle");
  may_refuse([&] {
    const auto request = options::parse(words, environment, {});
    if (!request.answer.empty()) return;
    const auto& output = request.output;
    streams::expand_pattern(output.line_prefix + output.stdout_file, {1, 7, 12, "aa"});
    place(request, environment);
  });
}

void host_list(std::string_view input) { plan({"-H", confined(input), "true"}); }

void host_file(std::string_view input) { plan({"-f", write_file("file", input), "true"}); }

void rank_file(std::string_view input) {
  plan({"--rankfile", write_file("file", input), "true"});
  plan({"-H", "aa:2,bb:2", "--rankfile", "file", "true"});
  plan({"--map-by", "seq:file=file", "true"});
}

void app_file(std::string_view input) { plan({"--app", write_file("file", confined(input))}); }

void parameter_file(std::string_view input) {
  plan({"--tune", write_file("file", confined(input)), "true"});
}

// A line for each word.
void command_line(std::string_view input) {
  write_file("file", "aa slots=4\nbb slots=2 max_slots=3\n");
  plan(lines_of(input));
}

// A line for each variable: Slurm's, another launcher's, or Bugle's own.
void allocation_variables(std::string_view input) { plan({"true"}, variables_in(input)); }

void scheduler_hosts(std::string_view input) {
  write_file("file", input);
  for (const char* variable : {"PBS_NODEFILE", "LSB_DJOB_HOSTFILE", "PE_HOSTFILE"}) {
    plan({"true"}, {{variable, "file"}});
  }
  plan({"true"}, {{"LSB_MCPU_HOSTS", confined(input)}});
}

void step_variables(std::string_view input) {
  const auto environment = variables_in(input);
  may_refuse([&] {
    if (!ess::is_in_step(environment)) return;
    const auto place = ess::place_in_step({}, environment);
    require(place.rank < place.size, "a task's rank is within its step");
    require(!place.host_of || place.host_of(place.rank) == place.host, "a task is on its own host");
  });
}

void psm2_variables(std::string_view input) {
  may_refuse([&] { hfi::read_request(variables_in(input), "job"); });
}

const Target targets[]{{"host-list", host_list},
                       {"host-file", host_file},
                       {"host-scheduler", scheduler_hosts},
                       {"rank-file", rank_file},
                       {"options-line", command_line},
                       {"options-app", app_file},
                       {"options-parameters", parameter_file},
                       {"variables-allocation", allocation_variables},
                       {"variables-step", step_variables},
                       {"variables-psm2", psm2_variables}};

}  // namespace
}  // namespace bugle::fuzz
