#include "launcher/equipment.hpp"

#include <algorithm>
#include <map>

#include "launcher/hfi_seats.hpp"
#include "launcher/hints/hints.hpp"
#include "runtime/error.hpp"
#include "transport/hfi/request.hpp"

namespace bugle::launcher {
namespace {

// What the daemons have found on each host of a plan.
struct Surveys {
  const std::vector<DaemonId>& daemons;
  const RollCall& roll_call;
  const Libraries& libraries;

  const Survey& of(HostIndex host) const { return roll_call.survey_of(daemons[host]); }

  LibraryFiles library(HostIndex host, std::size_t app) const {
    const auto asked = libraries.find(daemons[host]);
    const auto& known = asked != libraries.end() ? asked->second : of(host).libraries;
    return app < known.size() ? known[app] : LibraryFiles{};
  }
};

bool is_on_one_host(const Placement& placement) {
  const auto& hosts = placement.host_of_rank;
  return std::equal(hosts.begin() + 1, hosts.end(), hosts.begin());
}

hints::Evidence evidence_for(const Placement& placement, const Programs& programs,
                             const Surveys& surveys) {
  hints::Evidence evidence{.on_one_host = is_on_one_host(placement)};
  std::map<MpiFamily, std::string> users;
  auto host = placement.host_of_rank.begin();
  for (std::size_t app = 0; app < programs.apps.size(); ++app) {
    evidence.environments.push_back(user_environment(programs, programs.apps[app], {}));
    std::vector<bool> seen(surveys.daemons.size());
    for (const auto end = host + placement.app_sizes[app]; host != end; ++host) {
      if (seen[*host]) continue;
      seen[*host] = true;
      evidence.hardware.push_back(surveys.of(*host).hardware);
      evidence.libraries.push_back(surveys.library(*host, app));
      users.try_emplace(evidence.libraries.back().family, programs.apps[app].argv.front());
    }
  }
  // Each would wait in MPI_Init for the other, on a protocol of its own.
  if (users.contains(MpiFamily::open_mpi) && users.contains(MpiFamily::mpich)) {
    throw bad_input(
        "{} uses Open MPI and {} uses MPICH, which cannot be one job; build both with the same "
        "mpicc",
        users[MpiFamily::open_mpi], users[MpiFamily::mpich]);
  }
  return evidence;
}

std::vector<HfiProblem::Host> hfi_hosts(const Planner& planner, const Surveys& surveys) {
  const auto& stored = planner.stored_hfi_units();
  std::vector<HfiProblem::Host> hosts;
  for (const auto& host : planner.allocation().hosts) {
    hosts.push_back({&host.name, stored ? &*stored : &surveys.of(hosts.size()).hfi_units});
  }
  return hosts;
}

std::vector<HfiProblem::Program> hfi_programs(const Placement& placement, const Planner& planner,
                                              const Surveys& surveys) {
  const auto& settings = planner.request().settings;
  const bool on_one_host = is_on_one_host(placement);
  std::vector<HfiProblem::Program> programs;
  for (const auto& app : planner.programs().apps) {
    auto environment = user_environment(planner.programs(), app, {});
    if (const auto transport = settings.find("transport"); transport != settings.end()) {
      environment["BUGLE_MCA_transport"] = transport->second.value;
    }
    const auto library = surveys.library(placement.host_of_rank.front(), programs.size());
    const auto use = judge_hfi_use(environment, library.links_fabric_library, on_one_host);
    programs.push_back({std::move(environment), use});
  }
  return programs;
}

void choose_hfi_units(Plan& plan, const Planner& planner, const Surveys& surveys) {
  auto hosts = hfi_hosts(planner, surveys);
  if (std::ranges::all_of(hosts, [](const auto& host) { return host.units->empty(); })) return;
  auto& placement = plan.mapped.placement;
  const HfiProblem problem{std::move(hosts), hfi_programs(placement, planner, surveys),
                           plan.transport_key};
  std::ranges::move(seat_on_hfi_units(placement, problem), std::back_inserter(plan.notes));
  if (!problem.programs.front().environment.contains(hfi::key_variable)) {
    plan.hints.emplace(hfi::key_variable, hfi::as_uuid(hfi::key_from(plan.transport_key)));
  }
}

}  // namespace

void equip(Plan& plan, const Planner& planner, const RollCall& roll_call,
           const Libraries& libraries) {
  const Surveys surveys{plan.daemons, roll_call, libraries};
  if (planner.knows_every_program()) {
    plan.hints = hints::choose(evidence_for(plan.mapped.placement, planner.programs(), surveys),
                               planner.request().settings);
  }
  choose_hfi_units(plan, planner, surveys);
}

}  // namespace bugle::launcher
