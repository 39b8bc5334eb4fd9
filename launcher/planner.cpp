#include "launcher/planner.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "launcher/hfi_seats.hpp"
#include "launcher/hints/hints.hpp"
#include "launcher/streams/input.hpp"
#include "runtime/os/hwloc.hpp"
#include "runtime/text/words.hpp"
#include "transport/hfi/inventory.hpp"
#include "transport/hfi/request.hpp"

namespace bugle::launcher {
namespace {

namespace fs = std::filesystem;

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

std::optional<ras::Mentions> hosts_in(const RollCall* pool) {
  if (pool == nullptr) return std::nullopt;
  ras::Mentions mentions;
  for (const auto& member : pool->members()) {
    if (member.is_usable)
      mentions.push_back({member.host, member.slots, member.max_slots, member.is_listed});
  }
  if (mentions.empty()) throw runtime_failure("the daemons have lost all of their hosts");
  return mentions;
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
    programs.apps.push_back({app.argv, folder, !app.wdir.empty(), app.path, app.variables,
                             app.inherit_environment, app.process_set});
    if (request.on_death == OnDeath::go_on)
      programs.apps.back().variables.emplace("OMPI_MCA_mpi_ft_enable", "1");
  }
  return programs;
}

// What the daemons have found on each host of a plan.
struct Planner::Surveys {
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

Planner::Planner(const options::Request& request, const os::Origin& origin, Ground ground)
    : request_(request),
      origin_(origin),
      ground_(ground),
      policy_(rmaps::read_policy(request.placement, request.settings)),
      topology_(read_topology(request.topology_file)),
      hfi_units_(read_stored_units(request)),
      allocation_(ground.step != nullptr
                      ? ground.step->allocation
                      : ras::allocate(host_sources(request, policy_), request.settings,
                                      origin.environment,
                                      asks_hosts() ? ras::Resolve::yes : ras::Resolve::no,
                                      hosts_in(ground.pool))),
      fabric_order_(ground.step != nullptr
                        ? std::nullopt
                        : rmaps::FabricOrder::apply(request.settings, allocation_)),
      programs_(programs_of(request, origin.environment)) {}

std::vector<std::optional<DaemonId>> Planner::daemons(const RollCall& roll_call) const {
  std::vector<std::optional<DaemonId>> daemons(allocation_.hosts.size());
  if (ground_.pool == nullptr) {
    for (HostIndex host = 0; host < daemons.size(); ++host) {
      daemons[host] =
          host == allocation_.this_host ? root_daemon : roll_call.find(allocation_.hosts[host]);
    }
    return daemons;
  }
  for (DaemonId daemon = 0; daemon < roll_call.members().size(); ++daemon) {
    const auto host = allocation_.index_by_name.find(text::lower_case(roll_call.name_of(daemon)));
    if (roll_call.members()[daemon].is_usable && host != allocation_.index_by_name.end()) {
      daemons[host->second] = daemon;
    }
  }
  return daemons;
}

Plan Planner::place(const RollCall& roll_call) const {
  Plan plan{{&allocation_, &policy_, {}, {}, &origin_.environment},
            {},
            {},
            os::random_hex(8) + '-' + os::random_hex(8)};
  for (const auto& app : request_.apps) plan.problem.ranks.push_back(app.ranks);
  // A host is without one only in a dry run that has lost it.
  for (const auto daemon : daemons(roll_call)) {
    plan.daemons.push_back(daemon.value_or(root_daemon));
    plan.problem.topologies.push_back(topology_ ? &*topology_
                                                : &roll_call.topology_of(plan.daemons.back()));
  }
  plan.mapped = ground_.step != nullptr ? rmaps::Mapped{"slurm", ground_.step->placement}
                                        : rmaps::place(plan.problem, request_.settings);
  const auto size = plan.mapped.placement.host_of_rank.size();
  if (request_.input_rank >= size) {
    throw bad_input("--stdin names rank {}, but the job has only {}", request_.input_rank, size);
  }
  if (fabric_order_) {
    std::ranges::move(fabric_order_->notes(), std::back_inserter(plan.notes));
    if (request_.dry_run) {
      plan.hops = fabric_order_->compare(plan.problem, plan.mapped.placement, request_.settings);
    }
  }
  return plan;
}

void Planner::equip(Plan& plan, const RollCall& roll_call, const Libraries& libraries) const {
  const Surveys surveys{plan.daemons, roll_call, libraries};
  plan.hints = choose_hints(plan.mapped.placement, surveys);
  choose_hfi_units(plan, surveys);
}

void Planner::choose_hfi_units(Plan& plan, const Surveys& surveys) const {
  const auto hfi_units_of = [&](HostIndex host) -> const hfi::Units& {
    return hfi_units_ ? *hfi_units_ : surveys.of(host).hfi_units;
  };
  auto& placement = plan.mapped.placement;
  const auto host_count = allocation_.hosts.size();
  HostIndex first = 0;
  while (first < host_count && hfi_units_of(first).empty()) ++first;
  if (first == host_count) return;

  HfiProblem problem{{}, {}, plan.transport_key};
  for (HostIndex host = 0; host < host_count; ++host) {
    problem.hosts.push_back({&allocation_.hosts[host].name, &hfi_units_of(host)});
  }
  const bool on_one_host = is_on_one_host(placement);
  const auto transport = request_.settings.find("transport");
  for (std::size_t app = 0; app < programs_.apps.size(); ++app) {
    auto environment = user_environment(programs_, programs_.apps[app], {});
    if (transport != request_.settings.end()) {
      environment["BUGLE_MCA_transport"] = transport->second.value;
    }
    const auto library = surveys.library(placement.host_of_rank.front(), app);
    const auto use = judge_hfi_use(environment, library.links_fabric_library, on_one_host);
    problem.programs.push_back({std::move(environment), use});
  }
  std::ranges::move(seat_on_hfi_units(placement, problem), std::back_inserter(plan.notes));
  if (!problem.programs.front().environment.contains(hfi::key_variable)) {
    plan.hints.emplace(hfi::key_variable, hfi::as_uuid(hfi::key_from(plan.transport_key)));
  }
}

Environment Planner::choose_hints(const Placement& placement, const Surveys& surveys) const {
  if (ground_.step != nullptr && !ground_.step->runs_one_program) return {};
  hints::Evidence evidence;
  auto host = placement.host_of_rank.begin();
  evidence.on_one_host = is_on_one_host(placement);
  for (std::size_t app = 0; app < programs_.apps.size(); ++app) {
    evidence.environments.push_back(user_environment(programs_, programs_.apps[app], {}));
    std::vector<bool> seen(allocation_.hosts.size());
    for (const auto end = host + placement.app_sizes[app]; host != end; ++host) {
      if (seen[*host]) continue;
      seen[*host] = true;
      evidence.hardware.push_back(surveys.of(*host).hardware);
      evidence.libraries.push_back(surveys.library(*host, app));
    }
  }
  return hints::choose(evidence, request_.settings);
}

Job Planner::job_for(Plan plan, JobId id, const RollCall& roll_call) const {
  auto& placement = plan.mapped.placement;
  // Open MPI 5 tells jobs apart by the number after the '@', of which it keeps 16 bits.
  constexpr JobId numbers = 0x7fff;
  Job job{id,
          fmt::format("bugle-{}@{}", os::random_hex(16), (id - 1) % numbers + 1),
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
    job.hosts.push_back({allocation_.hosts[host].name, plan.daemons[host], layout});
  }
  const bool input_rank_is_here =
      request_.dvm_file.empty() &&
      placement.host_of_rank[request_.input_rank] == allocation_.this_host;
  for (auto& host : placement.host_of_rank) host = index_in_job[host];

  job.layouts = std::move(placement.layouts);
  job.app_sizes = std::move(placement.app_sizes);
  job.map = compress(placement.host_of_rank);
  job.universe_size = std::max<std::uint32_t>(
      request_.universe_size.value_or(placement.universe_size), placement.host_of_rank.size());
  job.input =
      ground_.step != nullptr
          ? InputMode::tasks
          : streams::choose_input_mode(request_, placement.host_of_rank.size(), input_rank_is_here);
  job.input_rank = request_.input_rank;
  job.merge_stderr = request_.output.merge_stderr;
  job.output_window =
      std::clamp(output_budget / job.hosts.size(), least_output_window, most_output_window);
  job.on_death = request_.on_death;
  job.may_be_traced = request_.stack_traces;
  job.shared_addresses = {roll_call.shared_addresses().begin(), roll_call.shared_addresses().end()};
  return job;
}

}  // namespace bugle::launcher
