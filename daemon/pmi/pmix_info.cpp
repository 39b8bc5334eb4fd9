#include "daemon/pmi/pmix_info.hpp"

#include <fmt/format.h>
#include <hwloc.h>

#include <memory>

#include "daemon/pmi/pmix_upcalls.hpp"
#include "runtime/error.hpp"

namespace bugle::pmi {
namespace {

std::string describe(const CpuSet& cpus, pmix_status_t (*generate)(const pmix_cpuset_t*, char**)) {
  const std::unique_ptr<hwloc_bitmap_s, decltype(&::hwloc_bitmap_free)> bitmap(
      ::hwloc_bitmap_alloc(), &::hwloc_bitmap_free);
  for (const auto cpu : cpus) ::hwloc_bitmap_set(bitmap.get(), cpu);
  std::string source = "hwloc";
  const pmix_cpuset_t cpuset{source.data(), bitmap.get()};
  char* text = nullptr;
  generate(&cpuset, &text);
  const std::unique_ptr<char, decltype(&std::free)> owned(text, &std::free);
  return text != nullptr ? text : "";
}

void add_maps(InfoList& info, const Share& share) {
  const auto& hosts = share.job().hosts;
  std::vector<std::vector<Rank>> ranks_of_host(hosts.size());
  for (Rank rank = 0; rank < share.size(); ++rank) {
    ranks_of_host[share.host_of_rank()[rank]].push_back(rank);
  }
  std::vector<std::string> names;
  std::vector<std::string> ranks;
  for (HostIndex host = 0; host < hosts.size(); ++host) {
    names.push_back(hosts[host].name);
    ranks.push_back(fmt::to_string(fmt::join(ranks_of_host[host], ",")));
  }
  // PMIx would only expand a compressed form again, and its own one mangles some names.
  info.add(PMIX_NODE_MAP, fmt::format("raw:{}", fmt::join(names, ",")));
  info.add(PMIX_PROC_MAP, fmt::format("raw:{}", fmt::join(ranks, ";")));
}

void add_apps(InfoList& info, const Share& share) {
  const auto& job = share.job();
  const bool has_sets = !process_sets_of(job).empty();
  std::vector<Rank> first_ranks;
  for (std::uint32_t number = 0; number < job.app_sizes.size(); ++number) {
    first_ranks.push_back(share.first_rank_of(number));
    InfoList app;
    app.add(PMIX_APPNUM, number);
    app.add(PMIX_APP_SIZE, job.app_sizes[number]);
    app.add_rank(PMIX_APPLDR, first_ranks.back());
    app.add(PMIX_WDIR, job.programs.apps[number].folder);
    app.add(PMIX_APP_ARGV, fmt::to_string(fmt::join(job.programs.apps[number].argv, " ")));
    // Open MPI asks every rank for its set, and takes one without for an error.
    if (has_sets) app.add(PMIX_PSET_NAME, job.programs.apps[number].process_set);
    info.add(PMIX_APP_INFO_ARRAY, app);
  }
  info.add(PMIX_JOB_NUM_APPS, static_cast<std::uint32_t>(first_ranks.size()));
  info.add("OMPI_APP_SIZES", fmt::to_string(fmt::join(job.app_sizes, " ")));
  info.add("OMPI_FIRST_RANKS", fmt::to_string(fmt::join(first_ranks, " ")));
}

void add_ranks(InfoList& info, const Share& share, const CpuSet& all_cpus) {
  const auto locality = &::PMIx_server_generate_locality_string;
  const auto anywhere = describe(all_cpus, locality);
  std::vector<std::uint16_t> placed(share.job().hosts.size());

  for (Rank rank = 0; rank < share.size(); ++rank) {
    const auto host = share.host_of_rank()[rank];
    const auto local_rank = placed[host]++;
    InfoList process;
    process.add_rank(PMIX_RANK, rank);
    process.add(PMIX_APPNUM, share.app_of(rank));
    process.add(PMIX_NODEID, host);
    process.add(PMIX_LOCAL_RANK, local_rank);
    process.add(PMIX_NODE_RANK, local_rank);
    if (host == share.host()) {
      const auto& cpus = share.layout().seats.at(local_rank).cpus;
      process.add_rank(PMIX_GLOBAL_RANK, rank);
      process.add_rank(PMIX_APP_RANK, rank - share.first_rank_of(share.app_of(rank)));
      process.add(PMIX_LOCALITY_STRING, cpus.empty() ? anywhere : describe(cpus, locality));
      if (!cpus.empty())
        process.add(PMIX_CPUSET, describe(cpus, &::PMIx_server_generate_cpuset_string));
    }
    info.add(PMIX_PROC_INFO_ARRAY, process);
  }
}

}  // namespace

InfoList::~InfoList() {
  ::PMIx_Info_list_release(list_);
  PMIX_DATA_ARRAY_DESTRUCT(&array_);
}

void InfoList::add(const char* key, const void* value, pmix_data_type_t type) {
  const auto status = ::PMIx_Info_list_add(list_, key, value, type);
  if (status != PMIX_SUCCESS) {
    throw runtime_failure("PMIx refuses {}: {}", key, ::PMIx_Error_string(status));
  }
}

const pmix_data_array_t& InfoList::finish() {
  ::PMIx_Info_list_convert(list_, &array_);
  return array_;
}

void InfoList::lend(std::unique_ptr<InfoList> list, pmix_info_cbfunc_t callback, void* context) {
  const auto& array = list->finish();
  callback(
      PMIX_SUCCESS, static_cast<pmix_info_t*>(array.array), array.size, context,
      [](void* returned) { delete static_cast<InfoList*>(returned); }, list.release());
}

std::string pack(const void* value, pmix_data_type_t type) {
  pmix_data_buffer_t buffer{};
  ::PMIx_Data_pack(nullptr, &buffer, const_cast<void*>(value), 1, type);
  const std::unique_ptr<char, decltype(&std::free)> owned(buffer.base_ptr, &std::free);
  return {buffer.base_ptr, buffer.bytes_used};
}

void describe_job(InfoList& info, const Share& share, const std::string& folder,
                  const CpuSet& all_cpus) {
  const auto& job = share.job();
  info.add(PMIX_JOBID, job.name);
  info.add(PMIX_JOB_SIZE, share.size());
  info.add(PMIX_UNIV_SIZE, job.universe_size);
  info.add(PMIX_MAX_PROCS, job.universe_size);
  info.add_rank(PMIX_NPROC_OFFSET, 0);
  info.add(PMIX_TMPDIR, folder);
  info.add(PMIX_NSDIR, folder);
  info.add_flag(PMIX_TDIR_RMCLEAN);
  if (!share.ranks().empty() && share.layout().oversubscribed)
    info.add_flag(PMIX_NODE_OVERSUBSCRIBED);
  if (job.parent) {
    const auto parent = process_of(job.parent->job, job.parent->rank);
    info.add_flag(PMIX_SPAWNED);
    info.add(PMIX_PARENT_ID, &parent, PMIX_PROC);
  }
  add_maps(info, share);
  add_apps(info, share);
  add_ranks(info, share, all_cpus);
}

}  // namespace bugle::pmi
