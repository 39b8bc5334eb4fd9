#include "launcher/planner.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "launcher/streams/input.hpp"
#include "runtime/job/departures.hpp"
#include "runtime/os/hwloc.hpp"
#include "runtime/text/words.hpp"
#include "transport/hfi/inventory.hpp"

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

// Open MPI 5 tells jobs apart by the number after the '@', of which it keeps 16 bits.
std::string name_for(JobId id) {
  constexpr JobId numbers = 0x7fff;
  return fmt::format("{}{}@{}", job_name_prefix, os::random_hex(16), (id - 1) % numbers + 1);
}

// The job knows only the hosts that it uses.
void put_on_hosts(Job& job, Placement placement, const std::vector<Host>& hosts,
                  const std::vector<DaemonId>& daemons) {
  std::vector<HostIndex> index_in_job(hosts.size());
  for (HostIndex host = 0; host < hosts.size(); ++host) {
    const auto layout = placement.layout_of_host[host];
    if (placement.layouts[layout].seats.empty()) continue;
    index_in_job[host] = job.hosts.size();
    job.hosts.push_back({hosts[host].name, daemons[host], layout});
  }
  for (auto& host : placement.host_of_rank) host = index_in_job[host];
  job.layouts = std::move(placement.layouts);
  job.app_sizes = std::move(placement.app_sizes);
  job.map = compress(placement.host_of_rank);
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
  // Or the first of several programs would take every core of this host.
  const bool shares_this_host =
      request_.apps.size() > 1 && allocation_.component == "local" && !policy_.mapping.given;
  for (const auto& app : request_.apps) {
    plan.problem.ranks.push_back(shares_this_host ? app.ranks.value_or(1) : app.ranks);
  }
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

InputMode Planner::input_mode_for(const Placement& placement) const {
  if (ground_.step != nullptr) return InputMode::tasks;
  const bool rank_is_here = request_.dvm_file.empty() &&
                            placement.host_of_rank[request_.input_rank] == allocation_.this_host;
  return streams::choose_input_mode(request_, placement.host_of_rank.size(), rank_is_here);
}

Job Planner::job_for(Plan plan, JobId id, const RollCall& roll_call) const {
  auto& placement = plan.mapped.placement;
  Job job{id,        name_for(id),          std::move(plan.transport_key),
          programs_, std::move(plan.hints), origin_.heritage};
  job.universe_size = std::max<std::uint32_t>(
      request_.universe_size.value_or(placement.universe_size), placement.host_of_rank.size());
  job.input = input_mode_for(placement);
  put_on_hosts(job, std::move(placement), allocation_.hosts, plan.daemons);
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
