#include "daemon/pmi/pmix_server.hpp"

#include <unistd.h>

#include <array>
#include <cstdlib>
#include <memory>

#include "daemon/overlay/tcp.hpp"
#include "daemon/pmi/pmix_info.hpp"
#include "daemon/pmi/pmix_sockets.hpp"
#include "daemon/pmi/pmix_upcalls.hpp"
#include "daemon/pmi/pmix_version.hpp"
#include "runtime/os/shortage.hpp"
#include "runtime/os/this_process.hpp"

namespace bugle::pmi {
namespace {

constexpr auto store = "hash";  // the one that every client version can read
constexpr auto security = "native";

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
  ::unsetenv("PMIX_MCA_ptl_base_disable_ipv4_family");  // the port is Bugle's
  ::setenv("PMIX_MCA_gds", store, 1);
  ::setenv("PMIX_MCA_psec", security, 1);
  ::setenv("PMIX_MCA_pmix_server_fence_localonly_opt", "0", 1);  // Bugle must see every fence
  // Plugins that take time to load. Compressing a fence also takes longer than sending it.
  ::setenv("PMIX_MCA_prm", "^slurm", 1);
  ::setenv("PMIX_MCA_pcompress", "^zlib,zlibng", 1);
  ::setenv("PMIX_MCA_pcompress_base_silence_warning", "1", 1);
}

// The library's event loop ends the process if it cannot have these.
void need_spare_descriptors() {
  std::array<os::Descriptor, 12> spares;
  for (auto& spare : spares) spare = os::duplicate(STDERR_FILENO);
}

// The library explains a failure at length, and never with the limit that it has met.
void start_quietly(const pmix_data_array_t& settings) {
  pmix_server_module_t module{};
  serve_wire_up(module);
  serve_questions(module);
  const auto errors = os::duplicate(STDERR_FILENO);
  need_spare_descriptors();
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
                       std::string host_name, std::string folder)
    : hwloc_(hwloc),
      host_name_(std::move(host_name)),
      folder_(std::move(folder)),
      name_("bugled-" + os::random_hex(8)) {
  pmix_host() = {&loop, &exchange, {}};
  prepare_environment();
  auto port = overlay::open_port(overlay::Reach::this_host);
  port_ = port.contact.port;
  listener_ = os::Watch(loop, std::move(port.socket));
  listener_.when_readable([this] { start(); });
}

void PmixServer::start() {
  if (!listener_) return;
  os::need_spare_memory();
  const auto topology = hwloc_.summary();
  for (const auto& thread : topology.objects(Level::hwthread)) all_cpus_.push_back(thread.front());
  InfoList info;
  info.add(PMIX_SERVER_NSPACE, name_);
  info.add_rank(PMIX_SERVER_RANK, 0);
  info.add(PMIX_SERVER_TMPDIR, folder_);
  info.add(PMIX_SYSTEM_TMPDIR, folder_);
  info.add(PMIX_HOSTNAME, host_name_);
  info.add_flag(PMIX_HOSTNAME_KEEP_FQDN);
  info.add_flag(PMIX_SERVER_SHARE_TOPOLOGY);
  // By pointer: as PMIX_TOPOLOGY2 it would be copied, and the copy freed under the library.
  info.add(PMIX_TOPOLOGY, hwloc_.get(), PMIX_POINTER);
  const PortHandover handover(listener_.fd());
  start_quietly(info.finish());
  if (!PortHandover::is_taken()) throw runtime_failure("PMIx would not listen on Bugle's port");
  listener_.close();
  for (const auto& [name, registration] : std::exchange(registrations_, {})) registration();
}

void PmixServer::add_job(const Share& share, const std::string& folder, PmixJob* job) {
  if (listener_) {
    registrations_[share.job().name] = [this, &share, folder] { register_job(share, folder); };
  } else {
    register_job(share, folder);
  }
  if (job != nullptr) pmix_host().jobs[share.job().name] = job;
}

void PmixServer::register_job(const Share& share, const std::string& folder) {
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
}

void PmixServer::remove_job(const std::string& name) {
  pmix_host().jobs.erase(name);
  if (registrations_.erase(name) == 0)
    ::PMIx_server_deregister_nspace(process_of(name, 0).nspace, nullptr, nullptr);
}

// What PMIx_server_setup_fork would say, of the protocols that all of its versions serve.
Environment PmixServer::variables_for(const std::string& job) const {
  Environment variables{{"PMIX_NAMESPACE", job},
                        {"PMIX_HOSTNAME", host_name_},
                        {"PMIX_SERVER_TMPDIR", folder_},
                        {"PMIX_SYSTEM_TMPDIR", folder_},
                        {"PMIX_SECURITY_MODE", security},
                        {"PMIX_GDS_MODULE", store},
                        {"PMIX_BFROP_BUFFER_TYPE", "PMIX_BFROP_BUFFER_NON_DESC"},
                        {"PMIX_VERSION", server_version_name()}};
  for (const auto* protocol : {"2", "21", "3", "4", "41"}) {
    variables[fmt::format("PMIX_SERVER_URI{}", protocol)] =
        fmt::format("{}.0;tcp4://127.0.0.1:{}", name_, port_);
  }
  return variables;
}

void PmixServer::read_keys(const std::string& job, Rank rank, Reply reply) {
  start();
  const auto process = process_of(job, rank);
  auto* context = new Reply(std::move(reply));
  const auto status = ::PMIx_server_dmodex_request(&process, on_keys_read, context);
  if (status != PMIX_SUCCESS) on_keys_read(status, nullptr, 0, context);
}

void PmixServer::announce(const std::string& job, const RankOfJob& gone) {
  start();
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
