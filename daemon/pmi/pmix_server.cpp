#include "daemon/pmi/pmix_server.hpp"

#include <unistd.h>

#include <cstdlib>
#include <memory>

#include "daemon/pmi/pmix_info.hpp"
#include "daemon/pmi/pmix_upcalls.hpp"
#include "runtime/os/shortage.hpp"
#include "runtime/os/this_process.hpp"

namespace bugle::pmi {
namespace {

void check(pmix_status_t status, std::string_view action) {
  if (status == PMIX_SUCCESS || status == PMIX_OPERATION_SUCCEEDED) return;
  const auto cause = os::shortage();
  throw runtime_failure("PMIx cannot {}: {}", action,
                        cause.empty() ? ::PMIx_Error_string(status) : cause);
}

// Whatever PMIx settings this process inherited were meant for a client.
void prepare_environment() {
  bool is_debugged = false;
  for (const auto& [name, value] : read_environment(environ)) {
    is_debugged = is_debugged || (name.starts_with("PMIX_MCA_") && name.ends_with("_verbose"));
    if (name.starts_with("PMIX_") && !name.starts_with("PMIX_MCA_")) ::unsetenv(name.c_str());
  }
  // The library logs an error for each rank that is ended while it connects.
  if (!is_debugged)
    ::setenv("PMIX_OUTPUT_STDERR_FD", std::to_string(os::open_null().release()).c_str(), 1);
  ::setenv("PMIX_MCA_gds", "hash", 1);  // the one store that every client version can read
  ::setenv("PMIX_MCA_psec", "native", 1);
  // Plugins that take time to load. Compressing a fence also takes longer than sending it.
  ::setenv("PMIX_MCA_prm", "^slurm", 1);
  ::setenv("PMIX_MCA_pcompress", "^zlib,zlibng", 1);
  ::setenv("PMIX_MCA_pcompress_base_silence_warning", "1", 1);
}

// The library explains a failure at length, and never with the limit that it has met.
void start_quietly(const pmix_data_array_t& settings) {
  pmix_server_module_t module{};
  serve_wire_up(module);
  serve_questions(module);
  const auto errors = os::duplicate(STDERR_FILENO);
  // Its event library ends the process if it cannot have these.
  constexpr int descriptors_needed = 12;
  if (errors.get() + descriptors_needed > ::sysconf(_SC_OPEN_MAX)) {
    throw runtime_failure("PMIx cannot start its server: {}", os::explain(EMFILE));
  }
  ::dup2(os::open_null().get(), STDERR_FILENO);
  const auto status =
      ::PMIx_server_init(&module, static_cast<pmix_info_t*>(settings.array), settings.size);
  ::dup2(errors.get(), STDERR_FILENO);
  // That is all that it says of a thread that it could not have, and the room may be back by now.
  if (status == PMIX_ERROR && os::shortage().empty()) {
    throw runtime_failure("PMIx cannot start its server; most likely {}", os::explain(EAGAIN));
  }
  check(status, "start its server");
}

void on_keys_read(pmix_status_t status, char* data, std::size_t size, void* context) {
  const std::unique_ptr<Reply> reply(static_cast<Reply*>(context));
  std::optional<std::string> bytes;
  if (status == PMIX_SUCCESS) bytes.emplace(data, data + size);
  pmix_host().loop->post([reply = *reply, bytes] { reply(bytes); });
}

}  // namespace

PmixServer::PmixServer(os::Loop& loop, Exchange& exchange, const os::Hwloc& hwloc,
                       const std::string& host_name, const std::string& folder) {
  pmix_host() = {&loop, &exchange, {}};
  const auto topology = hwloc.summary();
  for (const auto& thread : topology.objects(Level::hwthread)) all_cpus_.push_back(thread.front());
  prepare_environment();
  InfoList info;
  info.add(PMIX_SERVER_NSPACE, "bugled-" + os::random_hex(8));
  info.add_rank(PMIX_SERVER_RANK, 0);
  info.add(PMIX_SERVER_TMPDIR, folder);
  info.add(PMIX_SYSTEM_TMPDIR, folder);
  info.add(PMIX_HOSTNAME, host_name);
  info.add_flag(PMIX_HOSTNAME_KEEP_FQDN);
  info.add_flag(PMIX_SERVER_SHARE_TOPOLOGY);
  // By pointer: as PMIX_TOPOLOGY2 it would be copied, and the copy freed under the library.
  info.add(PMIX_TOPOLOGY, hwloc.get(), PMIX_POINTER);
  start_quietly(info.finish());
}

void PmixServer::add_job(const Share& share, const std::string& folder, PmixJob* job) {
  const auto& name = share.job().name;
  // The library takes these in order, so waiting for the namespace waits for them all.
  for (const auto rank : share.ranks()) {
    const auto process = process_of(name, rank);
    check(::PMIx_server_register_client(
              &process, ::geteuid(), ::getegid(), nullptr, [](pmix_status_t, void*) {}, nullptr),
          "register a rank");
  }
  InfoList info;
  describe_job(info, share, folder, all_cpus_);
  const auto& array = info.finish();
  check(::PMIx_server_register_nspace(
            process_of(name, 0).nspace, static_cast<int>(share.ranks().size()),
            static_cast<pmix_info_t*>(array.array), array.size, nullptr, nullptr),
        "register the job");
  if (job != nullptr) pmix_host().jobs[name] = job;
}

void PmixServer::remove_job(const std::string& name) {
  pmix_host().jobs.erase(name);
  ::PMIx_server_deregister_nspace(process_of(name, 0).nspace, nullptr, nullptr);
}

Environment PmixServer::variables_for(const std::string& job, Rank rank) const {
  const auto process = process_of(job, rank);
  char** entries = nullptr;
  check(::PMIx_server_setup_fork(&process, &entries), "prepare a rank");
  auto variables = read_environment(entries);
  PMIX_ARGV_FREE(entries);
  return variables;
}

void PmixServer::read_keys(const std::string& job, Rank rank, Reply reply) {
  const auto process = process_of(job, rank);
  auto* context = new Reply(std::move(reply));
  const auto status = ::PMIx_server_dmodex_request(&process, on_keys_read, context);
  if (status != PMIX_SUCCESS) on_keys_read(status, nullptr, 0, context);
}

void PmixServer::announce(const std::string& job, const RankOfJob& gone) {
  const auto affected = process_of(gone.job, gone.rank);
  auto audience = process_of(job, every_rank);
  const pmix_data_array_t range{PMIX_PROC, 1, &audience};
  InfoList info;
  info.add(PMIX_EVENT_AFFECTED_PROC, &affected, PMIX_PROC);
  info.add(PMIX_EVENT_CUSTOM_RANGE, &range, PMIX_DATA_ARRAY);
  const auto& array = info.finish();
  ::PMIx_Notify_event(
      PMIX_ERR_PROC_TERM_WO_SYNC, nullptr, PMIX_RANGE_CUSTOM,
      static_cast<pmix_info_t*>(array.array), array.size, [](pmix_status_t, void*) {}, nullptr);
}

}  // namespace bugle::pmi
