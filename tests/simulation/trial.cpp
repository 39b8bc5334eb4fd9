#include "tests/simulation/trial.hpp"

#include <fmt/format.h>

#include <array>
#include <csignal>

#include "runtime/error.hpp"
#include "tests/simulation/scenario.hpp"

namespace bugle::simulation {
namespace {

constexpr std::array components{"debruijn", "radix", "binomial", "direct"};
constexpr std::uint32_t fault_count = static_cast<std::uint32_t>(Fault::rank_outlasts_sigkill);

Scenario random_job(std::mt19937_64& random) {
  const auto below = [&](std::size_t limit) {
    return static_cast<std::uint32_t>(random() % limit);
  };
  const mca::Setting width{std::to_string(2 + below(7)), "seed"};
  return {.daemons = 2 + below(below(8) == 0 ? 200 : 30),
          .is_mpi = below(4) != 0,
          .settings = {{"routed", {components.at(below(components.size())), "seed"}},
                       {"routed_debruijn_degree", width},
                       {"routed_radix_fan_out", width}},
          .fan_out = 2 + below(below(2) == 0 ? 4 : 64),
          .conditions = {.calls = static_cast<Calls>(below(4)), .jitter = below(2000) * 1us},
          .costs = {.agent = 1ms, .login = below(50) * 1ms, .spread = (1 << below(11)) * 1ms},
          .seed = below(1U << 31)};
}

void add_fault(Scenario& scenario, Fault fault, Time usual_length, std::mt19937_64& random) {
  scenario.fault = fault;
  scenario.victim = 1 + random() % (scenario.daemons - 1);
  scenario.moment = Time(random() % usual_length.count());
  if (fault == Fault::rank_skips_init) scenario.is_mpi = true;
  if (fault == Fault::rank_outlasts_timeout || fault == Fault::rank_outlasts_sigkill) {
    scenario.moment += 2 * usual_length;
    scenario.costs.spread = std::min<Time>(scenario.costs.spread, 100ms);
  }
}

struct Ending {
  int status;
  std::string words;
  Time at_latest;
};

Ending ending_of(const Scenario& scenario, Time usual_length) {
  const auto host = host_name(scenario.victim);
  const auto moment = scenario.moment;
  // Calls that fail make each hop's first message wait.
  const auto slack = scenario.conditions.calls == Calls::succeed ? 0s : 3s;
  const auto after_ranks = usual_length + 3 * scenario.costs.spread + 100ms + slack;
  switch (scenario.fault) {
    case Fault::daemon_killed:
      return {status::runtime_failure, "host " + host + ':', moment + 2s};
    case Fault::host_falls_silent:
      return {status::runtime_failure, "host " + host + ':', moment + 122s};
    case Fault::daemon_never_reports:
      return {status::runtime_failure, "host " + host + ':', usual_length + 60s};
    case Fault::rank_fails:
      return {3, host + " exited with status 3", after_ranks};
    case Fault::rank_skips_init:
      return {1, host + " exited without calling MPI_Init", after_ranks};
    case Fault::rank_outlasts_timeout:
      return {status::timed_out, scenario.is_mpi ? "still running" : " on " + host, moment + 1s};
    default:
      return {status::by_signal(SIGINT), "ranks to end on " + host, moment + 1s};
  }
}

std::string judge(const Scenario& scenario, const Outcome& outcome, Time usual_length) {
  if (outcome.left_a_fence_early) return "a host left a fence before all had entered";
  if (outcome.daemons_left > 0) return outcome.status ? "daemons were left" : "it hung";
  if (scenario.fault == Fault::launcher_killed) return "";
  const auto said = fmt::to_string(fmt::join(outcome.said, "; "));
  // A fault may come too late to matter.
  if (outcome.status == 0 && said.empty() && outcome.hosts_that_succeeded == scenario.daemons) {
    return "";
  }
  const auto due = ending_of(scenario, usual_length);
  const bool names_one =
      scenario.fault != Fault::rank_outlasts_sigkill || said.ends_with(due.words);
  if (scenario.fault == Fault::none || outcome.status != due.status || outcome.said.size() != 1 ||
      said.find(due.words) == std::string::npos || !names_one) {
    return fmt::format("status {} and \"{}\"", outcome.status.value_or(-1), said);
  }
  if (outcome.ended <= due.at_latest) return "";
  return fmt::format("it ended {} ms late", (outcome.ended - due.at_latest) / 1ms);
}

}  // namespace

std::string try_seed(std::uint32_t seed) {
  std::mt19937_64 random(seed);
  auto scenario = random_job(random);
  const auto usual = simulate(scenario);
  auto wrong = judge(scenario, usual, usual.ended);
  if (wrong.empty()) {
    add_fault(scenario, static_cast<Fault>(1 + seed % fault_count), usual.ended, random);
    wrong = judge(scenario, simulate(scenario), usual.ended);
  }
  if (wrong.empty()) return "";
  return fmt::format("seed {}, {} daemons, fault {} on {} at {} ms: {}", seed, scenario.daemons,
                     static_cast<int>(scenario.fault), host_name(scenario.victim),
                     scenario.moment / 1ms, wrong);
}

}  // namespace bugle::simulation
