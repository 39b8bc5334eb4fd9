#include "launcher/planner.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "launcher/hfi_seats.hpp"
#include "launcher/hints/hints.hpp"
#include "launcher/streams/input.hpp"
#include "runtime/os/hwloc.hpp"
#include "transport/hfi/inventory.hpp"
#include "transport/hfi/request.hpp"

namespace bugle::launcher {
namespace {

namespace fs = std::filesystem;

constexpr JobId first_job = 1;

// What all hosts together may send ahead of a slow reader, within bounds for each.
constexpr std::size_t output_budget = 32 << 20;
constexpr std::size_t least_output_window = 64 << 10;
constexpr std::size_t most_output_window = 2 << 20;

// The shell's name for it is the one that an automounter on another host knows.
fs::path current_folder(const Environment& environment) {
  std::error_code error;
  fs::path logical = value_of(environment, "PWD");
  if (logical.is_absolute() && fs::equivalent(logical, ".", error)) return logical;
  auto physical = fs::current_path(error);
  if (error) throw bad_input("the current folder is gone ({}); cd to another", error.message());
  return physical;
}

std::vector<ras::HostSources> host_sources(const options::Request& request,
                                           const rmaps::Policy& policy) {
  std::vector<ras::HostSources> sources;
  for (const auto& app : request.apps) {
    sources.push_back(app.hosts);
    if (app.hosts.empty() && !policy.hosts_named.empty()) {
      sources.back().lists = {fmt::to_string(fmt::join(policy.hosts_named, ","))};
    }
  }
  return sources;
}

std::optional<Topology> read_topology(const std::string& path) {
  if (path.empty()) return std::nullopt;
  return os::Hwloc::from_xml_file(path).summary();
}

// The units that go with a stored topology, whose NUMA nodes are not this host's.
std::optional<hfi::Units> read_stored_units(const options::Request& request) {
  if (request.topology_file.empty()) return std::nullopt;
  if (!request.dry_run && !hfi::has_other_sysfs(request.settings)) return std::nullopt;
  auto units = hfi::read_units(hfi::sysfs_folder(request.settings));
  if (units.empty()) return units;
  const auto hwloc = os::Hwloc::from_xml_file(request.topology_file);
  for (auto& unit : units) {
    unit.near = unit.numa_node ? hwloc.cpus_of_numa_node(*unit.numa_node) : CpuSet{};
  }
  return units;
}

bool is_on_one_host(const Placement& placement) {
  const auto& hosts = placement.host_of_rank;
  return std::equal(hosts.begin() + 1, hosts.end(), hosts.begin());
}

}  // namespace

Programs programs_of(const options::Request& request, const Environment& environment) {
  Programs programs{{}, without_slurm_step(environment)};
  const bool in_allocation = environment.contains("SLURM_JOB_ID");
  std::erase_if(programs.environment, [&](const auto& entry) {
    return belongs_to_login(entry.first) || (in_allocation && is_slurms_for_host(entry.first));
  });
  for (const auto& app : request.apps) {
    fs::path folder = app.wdir;
    if (folder.is_relative()) {
      folder = folder.empty() ? current_folder(environment) : current_folder(environment) / folder;
    }
    programs.apps.push_back(
        {app.argv, folder, !app.wdir.empty(), app.path, app.variables, app.inherit_environment});
  }
  return programs;
}

Planner::Planner(const options::Request& request, const os::Origin& origin,
                 const direct::Step* step)
    : request_(request),
      origin_(origin),
      step_(step),
      policy_(rmaps::read_policy(request.placement, request.settings)),
      topology_(read_topology(request.topology_file)),
      hfi_units_(read_stored_units(request)),
      allocation_(step != nullptr
                      ? step->allocation
                      : ras::allocate(host_sources(request, policy_), request.settings,
                                      origin.environment,
                                      asks_hosts() ? ras::Resolve::yes : ras::Resolve::no)),
      fabric_order_(step != nullptr ? std::nullopt
                                    : rmaps::FabricOrder::apply(request.settings, allocation_)),
      programs_(programs_of(request, origin.environment)) {}

Plan Planner::plan(const RollCall& roll_call) const {
  rmaps::Problem problem{&allocation_, &policy_, {}, {}, &origin_.environment};
  for (const auto& app : request_.apps) problem.ranks.push_back(app.ranks);
  for (HostIndex host = 0; host < allocation_.hosts.size(); ++host) {
    problem.topologies.push_back(topology_ ? &*topology_ : &roll_call.topology_of(host));
  }
  auto mapped = step_ != nullptr ? rmaps::Mapped{"slurm", step_->placement}
                                 : rmaps::place(problem, request_.settings);
  const auto size = mapped.placement.host_of_rank.size();
  if (request_.input_rank >= size) {
    throw bad_input("--stdin names rank {}, but the job has only {}", request_.input_rank, size);
  }
  auto hints = choose_hints(mapped.placement, roll_call);
  Plan plan{std::move(problem), std::move(mapped), std::move(hints),
            os::random_hex(8) + '-' + os::random_hex(8)};
  choose_hfi_units(plan, roll_call);
  if (fabric_order_) {
    std::ranges::move(fabric_order_->notes(), std::back_inserter(plan.notes));
    if (request_.dry_run) {
      plan.hops = fabric_order_->compare(plan.problem, plan.mapped.placement, request_.settings);
    }
  }
  return plan;
}

const hfi::Units& Planner::hfi_units_of(HostIndex host, const RollCall& roll_call) const {
  return hfi_units_ ? *hfi_units_ : roll_call.survey_of(host).hfi_units;
}

void Planner::choose_hfi_units(Plan& plan, const RollCall& roll_call) const {
  auto& placement = plan.mapped.placement;
  const auto host_count = allocation_.hosts.size();
  HostIndex first = 0;
  while (first < host_count && hfi_units_of(first, roll_call).empty()) ++first;
  if (first == host_count) return;

  HfiProblem problem{{}, {}, plan.transport_key};
  for (HostIndex host = 0; host < host_count; ++host) {
    problem.hosts.push_back({&allocation_.hosts[host].name, &hfi_units_of(host, roll_call)});
  }
  const bool on_one_host = is_on_one_host(placement);
  const auto transport = request_.settings.find("transport");
  for (std::size_t app = 0; app < programs_.apps.size(); ++app) {
    auto environment = user_environment(programs_, programs_.apps[app], {});
    if (transport != request_.settings.end()) {
      environment["BUGLE_MCA_transport"] = transport->second.value;
    }
    const auto& library = roll_call.survey_of(first).libraries.at(app);
    const auto use = judge_hfi_use(environment, library.links_fabric_library, on_one_host);
    problem.programs.push_back({std::move(environment), use});
  }
  plan.notes = seat_on_hfi_units(placement, problem);
  if (!problem.programs.front().environment.contains(hfi::key_variable)) {
    plan.hints.emplace(hfi::key_variable, hfi::as_uuid(hfi::key_from(plan.transport_key)));
  }
}

Environment Planner::choose_hints(const Placement& placement, const RollCall& roll_call) const {
  if (step_ != nullptr && !step_->runs_one_program) return {};
  hints::Evidence evidence;
  auto host = placement.host_of_rank.begin();
  evidence.on_one_host = is_on_one_host(placement);
  for (std::size_t app = 0; app < programs_.apps.size(); ++app) {
    evidence.environments.push_back(user_environment(programs_, programs_.apps[app], {}));
    std::vector<bool> seen(allocation_.hosts.size());
    for (const auto end = host + placement.app_sizes[app]; host != end; ++host) {
      if (seen[*host]) continue;
      seen[*host] = true;
      const auto& survey = roll_call.survey_of(*host);
      evidence.hardware.push_back(survey.hardware);
      evidence.libraries.push_back(survey.libraries.at(app));
    }
  }
  return hints::choose(evidence, request_.settings);
}

Job Planner::job_for(Plan plan, const RollCall& roll_call) const {
  auto& placement = plan.mapped.placement;
  Job job{first_job,
          fmt::format("bugle-{}@{}", os::random_hex(16), first_job),
          std::move(plan.transport_key),
          programs_,
          std::move(plan.hints),
          origin_.heritage};

  // The job knows only the hosts that it uses.
  std::vector<HostIndex> index_in_job(allocation_.hosts.size());
  for (HostIndex host = 0; host < allocation_.hosts.size(); ++host) {
    const auto layout = placement.layout_of_host[host];
    if (placement.layouts[layout].seats.empty()) continue;
    index_in_job[host] = job.hosts.size();
    job.hosts.push_back({allocation_.hosts[host].name, roll_call.daemon_of(host), layout});
  }
  const bool input_rank_is_here =
      placement.host_of_rank[request_.input_rank] == allocation_.this_host;
  for (auto& host : placement.host_of_rank) host = index_in_job[host];

  job.layouts = std::move(placement.layouts);
  job.app_sizes = std::move(placement.app_sizes);
  job.map = compress(placement.host_of_rank);
  job.universe_size = placement.universe_size;
  job.input = step_ != nullptr ? InputMode::tasks
                               : streams::choose_input_mode(request_, placement.host_of_rank.size(),
                                                            input_rank_is_here);
  job.input_rank = request_.input_rank;
  job.merge_stderr = request_.output.merge_stderr;
  job.output_window =
      std::clamp(output_budget / job.hosts.size(), least_output_window, most_output_window);
  return job;
}

}  // namespace bugle::launcher
