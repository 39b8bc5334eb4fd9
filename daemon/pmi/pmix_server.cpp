#include "daemon/pmi/pmix_server.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <span>

#include "daemon/pmi/pmix_info.hpp"
#include "runtime/os/this_process.hpp"

namespace bugle::pmi {
namespace {

// The library's callbacks carry no context of ours.
PmixServer* the_server = nullptr;

void check(pmix_status_t status, std::string_view action) {
  if (status == PMIX_SUCCESS || status == PMIX_OPERATION_SUCCEEDED) return;
  throw runtime_failure("PMIx cannot {}: {}", action, ::PMIx_Error_string(status));
}

pmix_proc_t process_of(const std::string& job, Rank rank) {
  pmix_proc_t process{};
  job.copy(process.nspace, PMIX_MAX_NSLEN);
  process.rank = rank;
  return process;
}

std::string join_strings(std::span<const pmix_info_t> infos,
                         std::initializer_list<std::string_view> keys) {
  std::string joined;
  for (const auto& info : infos) {
    if (info.value.type == PMIX_STRING && info.value.data.string != nullptr &&
        std::find(keys.begin(), keys.end(), info.key) != keys.end()) {
      joined += info.value.data.string;
    }
  }
  return joined;
}

Reply reply_through(pmix_modex_cbfunc_t callback, void* context) {
  return [callback, context](const std::optional<std::string>& bytes) {
    if (!bytes) return callback(PMIX_ERR_NOT_FOUND, nullptr, 0, context, nullptr, nullptr);
    auto* lent = new std::string(*bytes);
    callback(
        PMIX_SUCCESS, lent->empty() ? nullptr : lent->data(), lent->size(), context,
        [](void* returned) { delete static_cast<std::string*>(returned); }, lent);
  };
}

// Whatever PMIx settings this process inherited were meant for a client.
void prepare_environment() {
  for (const auto& [name, value] : read_environment(environ)) {
    if (name.starts_with("PMIX_") && !name.starts_with("PMIX_MCA_")) ::unsetenv(name.c_str());
  }
  ::setenv("PMIX_MCA_gds", "hash", 1);  // the one store that every client version can read
  ::setenv("PMIX_MCA_psec", "native", 1);
  // Plugins that take time to load. Compressing a fence also takes longer than sending it.
  ::setenv("PMIX_MCA_prm", "^slurm", 1);
  ::setenv("PMIX_MCA_pcompress", "^zlib,zlibng", 1);
  ::setenv("PMIX_MCA_pcompress_base_silence_warning", "1", 1);
}

}  // namespace

struct PmixServer::Callbacks {
  // Runs `task` on the loop, with null if the job is not, or no longer, here.
  static void with_job(const pmix_proc_t& process, std::function<void(PmixJob*)> task) {
    the_server->loop_.post([name = std::string(process.nspace), task = std::move(task)] {
      const auto job = the_server->jobs_.find(name);
      task(job == the_server->jobs_.end() ? nullptr : job->second);
    });
  }

  // Posted before the rank is answered, so the loop sees it before that rank's exit.
  template <void (RankEvents::*event)(Rank)>
  static pmix_status_t notify(const pmix_proc_t* process, void*, pmix_op_cbfunc_t, void*) {
    with_job(*process, [rank = process->rank](PmixJob* job) {
      if (job != nullptr) (job->*event)(rank);
    });
    return PMIX_OPERATION_SUCCEEDED;
  }

  static pmix_status_t abort(const pmix_proc_t* process, void*, int code, const char* message,
                             pmix_proc_t*, std::size_t, pmix_op_cbfunc_t callback, void* context) {
    const std::string text = message != nullptr ? message : "";
    with_job(*process, [=, rank = process->rank](PmixJob* job) {
      const auto release = [=] {
        if (callback != nullptr) callback(PMIX_SUCCESS, context);
      };
      if (job == nullptr) return release();
      job->aborted(rank, code, text);
      job->hold_after_abort(release);
    });
    return PMIX_SUCCESS;
  }

  static pmix_status_t fence(const pmix_proc_t* processes, std::size_t count, const pmix_info_t*,
                             std::size_t, char* data, std::size_t size,
                             pmix_modex_cbfunc_t callback, void* context) {
    const std::unique_ptr<char, decltype(&std::free)> owned(data, &std::free);
    std::vector<Rank> ranks;
    for (const auto& process : std::span(processes, count)) {
      if (std::strcmp(process.nspace, processes->nspace) != 0) return PMIX_ERR_NOT_SUPPORTED;
      ranks.push_back(process.rank);
    }
    if (std::find(ranks.begin(), ranks.end(), PMIX_RANK_WILDCARD) != ranks.end()) ranks.clear();
    with_job(*processes, [ranks, bytes = std::string(data, data + size),
                          reply = reply_through(callback, context)](PmixJob* job) {
      job != nullptr ? job->fence(ranks, bytes, reply) : reply(std::nullopt);
    });
    return PMIX_SUCCESS;
  }

  static pmix_status_t fetch(const pmix_proc_t* process, const pmix_info_t*, std::size_t,
                             pmix_modex_cbfunc_t callback, void* context) {
    with_job(*process,
             [rank = process->rank, reply = reply_through(callback, context)](PmixJob* job) {
               job != nullptr ? job->fetch(rank, reply) : reply(std::nullopt);
             });
    return PMIX_SUCCESS;
  }

  // Open MPI 5 prints its error messages this way.
  static void log(const pmix_proc_t* process, const pmix_info_t* data, std::size_t data_count,
                  const pmix_info_t* directives, std::size_t directive_count,
                  pmix_op_cbfunc_t callback, void* context) {
    const auto text = join_strings({data, data_count}, {PMIX_LOG_STDERR, PMIX_LOG_STDOUT});
    const auto topic = join_strings({directives, directive_count}, {PMIX_LOG_KEY, PMIX_LOG_VAL});
    with_job(*process, [=](PmixJob* job) {
      if (job != nullptr && !text.empty()) job->show(topic, text);
      if (callback != nullptr)
        callback(text.empty() ? PMIX_ERR_NOT_SUPPORTED : PMIX_SUCCESS, context);
    });
  }

  static void keys_read(pmix_status_t status, char* data, std::size_t size, void* context) {
    const std::unique_ptr<Reply> reply(static_cast<Reply*>(context));
    std::optional<std::string> bytes;
    if (status == PMIX_SUCCESS) bytes.emplace(data, data + size);
    the_server->loop_.post([reply = *reply, bytes] { reply(bytes); });
  }

  // The library refuses at once whatever has no callback here.
  static pmix_server_module_t module() {
    pmix_server_module_t module{};
    module.client_connected = notify<&RankEvents::joined>;
    module.client_finalized = notify<&RankEvents::finalized>;
    module.abort = abort;
    module.fence_nb = fence;
    module.direct_modex = fetch;
    module.log = log;
    // With one, the library itself removes the files that ranks register with it.
    module.job_control = [](auto...) -> pmix_status_t { return PMIX_ERR_NOT_SUPPORTED; };
    return module;
  }
};

PmixServer::PmixServer(os::Loop& loop, const os::Hwloc& hwloc, const std::string& host_name,
                       const std::string& folder)
    : loop_(loop) {
  the_server = this;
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
  auto module = Callbacks::module();
  const auto& array = info.finish();
  check(::PMIx_server_init(&module, static_cast<pmix_info_t*>(array.array), array.size),
        "start its server");
}

void PmixServer::add_job(const Share& share, const std::string& folder, PmixJob& job) {
  const auto& name = share.job().name;
  jobs_[name] = &job;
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
  jobs_.erase(name);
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
  const auto status = ::PMIx_server_dmodex_request(&process, Callbacks::keys_read, context);
  if (status != PMIX_SUCCESS) Callbacks::keys_read(status, nullptr, 0, context);
}

}  // namespace bugle::pmi
