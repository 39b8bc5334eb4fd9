// Simulated launches, as docs/scale.md reports them. The status is 1 if a target is missed.

#include <fmt/format.h>

#include <map>

#include "routed/survey.hpp"
#include "tests/simulation/scenario.hpp"
#include "tests/simulation/trial.hpp"

namespace bugle::simulation {
namespace {

// The target: for ten times the daemons, in the links and messages of the busiest.
constexpr double most_growth = 2;
// With fewer, the launcher's fan-out is not used up, and its links are as many as the hosts.
constexpr std::uint32_t fewest_daemons = 32;

constexpr std::uint32_t key_bytes = 100;

double milliseconds(Time time) { return std::chrono::duration<double, std::milli>(time).count(); }

Scenario mpi_job(std::uint32_t daemons, const std::map<std::string, std::string>& parameters = {}) {
  Scenario scenario{.daemons = daemons, .key_bytes = key_bytes};
  for (const auto& [name, value] : parameters) scenario.settings[name] = {value, "bench"};
  return scenario;
}

Outcome succeed(const Scenario& scenario) {
  auto outcome = simulate(scenario);
  if (outcome.status != 0) throw std::runtime_error("a simulated job failed");
  return outcome;
}

void print_heading(const char* first) {
  fmt::print(
      "| {} | hops | links | messages | MB | launch, ms | fence with keys, ms | "
      "empty fence, ms |\n| --- | --- | --- | --- | --- | --- | --- | --- |\n",
      first);
}

void print_row(const std::string& name, const Scenario& scenario) {
  const routed::Routing routing(scenario.settings, {.count = scenario.daemons});
  const auto hops = routed::survey(routing, routed::default_max_routes / 16).max_hops;
  const auto outcome = succeed(scenario);
  const auto& [links, messages, bytes] = outcome.busiest;
  fmt::print("| {} | {} | {} | {} | {:.1f} | {:.0f} | {:.1f} | {:.1f} |\n", name, hops, links,
             messages, static_cast<double>(bytes) / 1e6, milliseconds(outcome.launched),
             milliseconds(outcome.key_fence), milliseconds(outcome.empty_fence));
  std::fflush(stdout);
}

bool components(std::uint32_t daemons) {
  print_heading("routed");
  for (const std::string name : {"debruijn", "radix", "binomial", "direct"}) {
    print_row('`' + name + '`', mpi_job(daemons, {{"routed", name}}));
  }
  auto flat = mpi_job(daemons);
  flat.fan_out = daemons;
  flat.costs.agent = {};
  print_row("`debruijn`, under Slurm", flat);
  return true;
}

bool fan_outs(std::uint32_t daemons) {
  print_heading("parameter");
  const auto vary = [&](const char* routed, const char* parameter,
                        std::initializer_list<int> values) {
    for (const int value : values) {
      print_row(fmt::format("`{}` {}", parameter, value),
                mpi_job(daemons, {{"routed", routed}, {parameter, std::to_string(value)}}));
    }
  };
  vary("debruijn", "plm_ssh_fan_out", {8, 16, 32, 64});
  for (const std::uint32_t fan_out : {8, 16, 32, 64}) {
    auto scenario = mpi_job(daemons);
    scenario.fan_out = fan_out;
    scenario.costs.agent /= 16;
    print_row(fmt::format("`plm_ssh_fan_out` {}, ssh on 16 cores", fan_out), scenario);
  }
  vary("debruijn", "routed_debruijn_degree", {4, 8, 16, 32});
  vary("radix", "routed_radix_fan_out", {8, 16, 64});
  return true;
}

bool growth(std::uint32_t most_daemons) {
  fmt::print("| daemons | links | messages | growth |\n| --- | --- | --- | --- |\n");
  bool is_met = true;
  for (auto daemons = most_daemons; daemons / 10 >= fewest_daemons; daemons /= 2) {
    const auto small = succeed(mpi_job(daemons / 10)).busiest;
    const auto large = succeed(mpi_job(daemons)).busiest;
    const auto ratio = [&](auto count) {
      return static_cast<double>(large.*count) / static_cast<double>(small.*count);
    };
    const auto worst = std::max(ratio(&Traffic::links), ratio(&Traffic::messages));
    fmt::print("| {} to {} | {} to {} | {} to {} | {:.2f}{} |\n", daemons / 10, daemons,
               small.links, large.links, small.messages, large.messages, worst,
               worst > most_growth ? " (missed)" : "");
    is_met = is_met && worst <= most_growth;
  }
  return is_met;
}

bool faults(std::uint32_t seeds) {
  std::uint32_t failures = 0;
  for (std::uint32_t seed = 1; seed <= seeds; ++seed) {
    const auto wrong = try_seed(seed);
    if (!wrong.empty() && ++failures <= 20) fmt::print("{}\n", wrong);
  }
  fmt::print("{} of {} seeds failed\n", failures, seeds);
  return failures == 0;
}

// For bench/scale_check.py: one rank of /bin/true on each testbed host.
bool testbed(std::uint32_t daemons) {
  const auto outcome = succeed({.daemons = daemons,
                                .ranks_per_host = 1,
                                .is_mpi = false,
                                .conditions = {.shared_cores = 2},
                                .costs = {.agent = 4ms, .login = {}}});
  const auto& [links, messages, bytes] = outcome.launcher;
  fmt::print("{} {} {} {:.0f} {:.0f}\n", links, messages, bytes,
             milliseconds(outcome.processor_time), milliseconds(outcome.ended));
  return true;
}

}  // namespace
}  // namespace bugle::simulation

int main(int count, char** words) try {
  using namespace bugle::simulation;
  const std::map<std::string, bool (*)(std::uint32_t)> commands{{"components", components},
                                                                {"fan-outs", fan_outs},
                                                                {"growth", growth},
                                                                {"faults", faults},
                                                                {"testbed", testbed}};
  const auto size = count == 3 ? std::strtoul(words[2], nullptr, 10) : 0;
  if (size == 0 || size > bugle::max_hosts || !commands.contains(words[1])) {
    throw std::runtime_error(
        "usage: scale components|fan-outs|growth|testbed DAEMONS, or scale faults SEEDS");
  }
  return commands.at(words[1])(size) ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 2;
}
