#include "daemon/ranks/rank_environment.hpp"

#include <fmt/format.h>

#include <filesystem>
#include <span>

#include "daemon/ranks/shared_addresses.hpp"
#include "daemon/survey/library_files.hpp"
#include "transport/hfi/own_units.hpp"

namespace bugle::ranks {
namespace {

constexpr std::string_view open_mpi_prefix = "OMPI_MCA_";

Environment defaults_for(const Share& share, const Session& session) {
  Environment defaults{
      // A line printed just before a crash must reach the log, although the output is a pipe.
      {"OMPI_MCA_ess_base_stream_buffering", "1"},
      {"OMPI_MCA_ompi_stream_buffering", "1"},
      {"GFORTRAN_UNBUFFERED_PRECONNECTED", "y"},
      {"PYTHONUNBUFFERED", "1"},
      // MPICH 5 refuses to choose between two protocols. Built without PMI-1, it takes the next.
      {"MPIR_CVAR_PMI_VERSION", "1"},
      {"OMPI_MCA_orte_precondition_transports", share.job().transport_key},
      {"OMPI_MCA_mpi_oversubscribe", share.layout().oversubscribed ? "1" : "0"},
  };
  if (share.layout().oversubscribed) {
    // MPICH 5 then naps when it has polled in vain, and lets the rank that it awaits have the CPU.
    defaults["MPIR_CVAR_CH4_PROGRESS_THROTTLE"] = "1";
    defaults["MPIR_CVAR_CH4_PROGRESS_THROTTLE_NO_PROGRESS_COUNT"] = "64";
  }
  // Two jobs on one host talk over TCP. Where it has IPv6, Open MPI 5's netlink component finds no
  // route between its own addresses, and the ranks hang.
  if (share.job().hosts.size() == 1 || share.job().parent)
    defaults["OMPI_MCA_reachable"] = "^netlink";
  // The collectives of han report success when a rank has died. Open MPI excludes the other two.
  if (share.job().on_death == OnDeath::go_on) defaults["OMPI_MCA_coll"] = "^han,hcoll,portals4";
  if (!session.shared_memory.empty()) {
    // There the keeper removes what a killed rank leaves.
    defaults["UCX_POSIX_DIR"] = session.shared_memory;
    for (const auto* component : {"btl_vader", "btl_sm", "osc_sm", "osc_rdma"}) {
      defaults[fmt::format("OMPI_MCA_{}_backing_directory", component)] = session.shared_memory;
    }
  }
  return defaults;
}

bool is_set_in_files(std::string_view variable, const LibraryFiles& library) {
  return library.open_mpi && variable.starts_with(open_mpi_prefix) &&
         library.open_mpi->contains(variable.substr(open_mpi_prefix.size()));
}

// What MPI_INFO_ENV shows.
void describe_programs(Environment& environment, const Share& share, std::uint32_t app) {
  const auto& job = share.job();
  const auto& argv = job.programs.apps[app].argv;
  std::vector<Rank> first_ranks;
  for (std::uint32_t each = 0; each < job.app_sizes.size(); ++each) {
    first_ranks.push_back(share.first_rank_of(each));
  }
  constexpr std::size_t max_info_value = 255;
  environment["OMPI_COMMAND"] = std::filesystem::path(argv.front()).filename();
  environment["OMPI_ARGV"] =
      fmt::to_string(fmt::join(std::span(argv).subspan(1), " ")).substr(0, max_info_value);
  environment["OMPI_NUM_APP_CTX"] = std::to_string(first_ranks.size());
  environment["OMPI_FIRST_RANKS"] = fmt::to_string(fmt::join(first_ranks, " "));
  environment["OMPI_APP_CTX_NUM_PROCS"] = fmt::to_string(fmt::join(job.app_sizes, " "));
  environment["OMPI_MCA_orte_ess_num_procs"] = std::to_string(share.size());
  environment["OMPI_MCA_initial_wdir"] = environment["PWD"];
}

// The choice of units gives way to what the host's login has set, and is not an inner launch's.
void add_hfi_defaults(Environment& own, const Environment& program) {
  if (!own.contains(hfi::decision_variable)) return;
  auto added = fmt::format("{},{}", value_of(program, added_variables), hfi::decision_variable);
  for (const std::string name : {"HFI_UNIT", "PSM2_SHAREDCONTEXTS"}) {
    if (!value_of(program, name).empty()) own.erase(name);
    if (own.contains(name)) added += ',' + name;
  }
  own[std::string(added_variables)] = added;
}

void set_all(Environment& environment, std::initializer_list<const char*> names,
             std::size_t value) {
  for (const auto* name : names) environment[name] = std::to_string(value);
}

}  // namespace

void add_program_variables(Environment& environment, const Share& share, std::uint32_t app,
                           const HostFacts& host) {
  auto additions = defaults_for(share, host.session);
  if (const auto& shared = share.job().shared_addresses; !shared.empty()) {
    auto library = host.library;
    if (!library.open_mpi)
      library.chooses_interfaces |= survey::likely_chooses_interfaces(environment);
    additions.merge(avoid_addresses(shared, os::interfaces(), host.hardware, library, environment));
  }
  if (!host.topology_file.empty() && !has_prefix(environment, "HWLOC_")) {
    additions.insert({{"HWLOC_XMLFILE", host.topology_file}, {"HWLOC_THISSYSTEM", "1"}});
  }
  std::erase_if(additions,
                [&](const auto& entry) { return is_set_in_files(entry.first, host.library); });
  additions.insert(share.job().hints.begin(), share.job().hints.end());
  std::string added = "OMPI_MCA_schizo,OMPI_MCA_orte_bound_at_launch";
  for (const auto& entry : additions) {
    if (environment.insert(entry).second) added += ',' + entry.first;
  }
  environment[std::string(added_variables)] = added;
  environment["BUGLE_SESSION"] = host.session.folder;
  // Open MPI 4's other personalities take a rank that they did not start for a job of its own.
  environment["OMPI_MCA_schizo"] = "^orte,slurm,flux,jsm,alps,moab";

  if (share.job().parent) environment["PMI_SPAWNED"] = "1";
  describe_programs(environment, share, app);
  set_all(environment, {"BUGLE_SIZE", "OMPI_COMM_WORLD_SIZE", "PMI_SIZE"}, share.size());
  set_all(environment, {"BUGLE_LOCAL_SIZE", "OMPI_COMM_WORLD_LOCAL_SIZE", "MPI_LOCALNRANKS"},
          share.ranks().size());
  set_all(environment, {"OMPI_UNIVERSE_SIZE"}, share.job().universe_size);
}

Environment rank_variables(const Share& share, std::uint32_t local_rank,
                           const Environment& program) {
  const auto& seat = share.layout().seats.at(local_rank);
  auto environment = seat.variables;
  add_hfi_defaults(environment, program);
  set_all(environment, {"BUGLE_RANK", "OMPI_COMM_WORLD_RANK", "PMI_RANK", "PMIX_RANK"},
          share.ranks()[local_rank]);
  set_all(environment,
          {"BUGLE_LOCAL_RANK", "OMPI_COMM_WORLD_LOCAL_RANK", "OMPI_COMM_WORLD_NODE_RANK",
           "MPI_LOCALRANKID"},
          local_rank);
  if (!seat.cpus.empty()) environment["OMPI_MCA_orte_bound_at_launch"] = "1";
  return environment;
}

}  // namespace bugle::ranks
