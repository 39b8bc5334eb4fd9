#include "daemon/pmi/pmix_upcalls.hpp"

#include <algorithm>
#include <cstdlib>
#include <memory>
#include <mutex>

#include "daemon/pmi/pmix_groups.hpp"
#include "daemon/pmi/pmix_info.hpp"
#include "daemon/pmi/pmix_sockets.hpp"
#include "runtime/os/this_process.hpp"

namespace bugle::pmi {
namespace {

using Infos = std::span<const pmix_info_t>;

RankOfJob member_of(const pmix_proc_t& process) {
  return {process.nspace, process.rank == PMIX_RANK_WILDCARD ? every_rank : process.rank};
}

std::vector<RankOfJob> members_of(std::span<const pmix_proc_t> processes) {
  std::vector<RankOfJob> members(processes.size());
  std::ranges::transform(processes, members.begin(), member_of);
  return members;
}

void gather(std::string kind, std::vector<RankOfJob> members, std::string bytes, Reply reply) {
  pmix_host().loop->post(
      [kind = std::move(kind), members = std::move(members), bytes = std::move(bytes),
       reply = std::move(reply)] { pmix_host().exchange->gather(kind, members, bytes, reply); });
}

Reply reply_through(pmix_modex_cbfunc_t callback, void* context) {
  return [callback, context](std::optional<std::string> bytes) {
    if (!bytes) return callback(PMIX_ERR_NOT_FOUND, nullptr, 0, context, nullptr, nullptr);
    auto* lent = new std::string(std::move(*bytes));
    callback(
        PMIX_SUCCESS, lent->empty() ? nullptr : lent->data(), lent->size(), context,
        [](void* returned) { delete static_cast<std::string*>(returned); }, lent);
  };
}

struct Notice {
  std::string job;
  Rank rank;
  void (RankEvents::*event)(Rank);
};

std::mutex notices_mutex;
std::vector<Notice> notices;

template <void (RankEvents::*event)(Rank)>
pmix_status_t notify(const pmix_proc_t* process, void*, pmix_op_cbfunc_t, void*) {
  const std::lock_guard lock(notices_mutex);
  if (notices.empty()) pmix_host().loop->post(deliver_notices);
  notices.push_back({process->nspace, process->rank, event});
  return PMIX_OPERATION_SUCCEEDED;
}

pmix_status_t abort(const pmix_proc_t* process, void*, int code, const char* message, pmix_proc_t*,
                    std::size_t, pmix_op_cbfunc_t callback, void* context) {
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

pmix_status_t fence(const pmix_proc_t* processes, std::size_t count, const pmix_info_t* infos,
                    std::size_t info_count, char* data, std::size_t size,
                    pmix_modex_cbfunc_t callback, void* context) {
  const std::shared_ptr<char> owned(data, &std::free);
  const auto* status = find_value({infos, info_count}, PMIX_LOCAL_COLLECTIVE_STATUS);
  const bool has_all = status == nullptr || status->data.status == PMIX_SUCCESS;
  const bool is_whole_job = count == 1 && processes->rank == PMIX_RANK_WILDCARD;
  if (is_whole_job) note_fence_of(processes->nspace);
  with_job(*processes, [=, members = members_of({processes, count}),
                        reply = reply_through(callback, context)](PmixJob* job) {
    const bool is_known = is_whole_job && job != nullptr;
    if (is_known && !job->admit_fence(has_all, reply)) return;
    if (is_known && job->share().job().hosts.size() == 1)
      return reply("");  // the library has it all
    pmix_host().exchange->gather("fence", members, {owned.get(), owned.get() + size}, reply);
  });
  return PMIX_SUCCESS;
}

// Connecting and disconnecting are both fences with no data. The first makes the jobs known here.
pmix_status_t meet(const pmix_proc_t* processes, std::size_t count, const pmix_info_t*, std::size_t,
                   pmix_op_cbfunc_t callback, void* context) {
  gather("meet", members_of({processes, count}), "", [=](const std::optional<std::string>& all) {
    callback(all ? PMIX_SUCCESS : PMIX_ERR_UNREACH, context);
  });
  return PMIX_SUCCESS;
}

pmix_status_t fetch(const pmix_proc_t* process, const pmix_info_t*, std::size_t,
                    pmix_modex_cbfunc_t callback, void* context) {
  pmix_host().loop->post([owner = member_of(*process), reply = reply_through(callback, context)] {
    pmix_host().exchange->fetch(owner, reply);
  });
  return PMIX_SUCCESS;
}

std::unique_ptr<InfoList> describe_group(std::vector<pmix_proc_t> members, const std::string& draws,
                                         std::string endpoints) {
  // Each host drew a random number, and all get them in the same order.
  constexpr std::size_t digits = 15;
  const std::size_t context_id =
      std::stoull(draws.substr(0, digits), nullptr, 16) | std::size_t{1} << 4 * digits;
  note_group(context_id, members);
  const pmix_data_array_t membership{PMIX_PROC, members.size(), members.data()};
  const pmix_byte_object_t bytes{endpoints.data(), endpoints.size()};
  auto results = std::make_unique<InfoList>();
  results->add(PMIX_GROUP_CONTEXT_ID, &context_id, PMIX_SIZE);
  results->add(PMIX_GROUP_MEMBERSHIP, &membership, PMIX_DATA_ARRAY);
  if (bytes.size > 0) results->add(PMIX_GROUP_ENDPT_DATA, &bytes, PMIX_BYTE_OBJECT);
  return results;
}

pmix_status_t group(pmix_group_operation_t operation, char* name, const pmix_proc_t* processes,
                    std::size_t count, const pmix_info_t* directives, std::size_t directive_count,
                    pmix_info_cbfunc_t callback, void* context) {
  const auto kind = fmt::format("group {} {}", static_cast<int>(operation), name);
  const auto members = members_of({processes, count});
  const auto* data = find_value({directives, directive_count}, PMIX_GROUP_ENDPT_DATA);
  const auto own = data != nullptr ? std::string(data->data.bo.bytes, data->data.bo.size) : "";
  const auto conclude = [=](bool succeeded) {
    callback(succeeded ? PMIX_SUCCESS : PMIX_ERR_UNREACH, nullptr, 0, context, nullptr, nullptr);
  };
  gather(kind, members, os::random_hex(8),
         [=, listed = std::vector(processes, processes + count)](const auto& draws) {
           if (!draws || operation != PMIX_GROUP_CONSTRUCT) return conclude(draws.has_value());
           gather(kind, members, own, [=](const auto& endpoints) {
             if (!endpoints) return conclude(false);
             InfoList::lend(describe_group(listed, *draws, *endpoints), callback, context);
           });
         });
  return PMIX_SUCCESS;
}

// Open MPI 5 prints its error messages this way.
void log(const pmix_proc_t* process, const pmix_info_t* data, std::size_t data_count,
         const pmix_info_t* directives, std::size_t directive_count, pmix_op_cbfunc_t callback,
         void* context) {
  const Infos texts{data, data_count};
  const Infos about{directives, directive_count};
  const auto text = find_string(texts, PMIX_LOG_STDERR) + find_string(texts, PMIX_LOG_STDOUT);
  const auto topic = find_string(about, PMIX_LOG_KEY) + find_string(about, PMIX_LOG_VAL);
  with_job(*process, [=](PmixJob* job) {
    if (job != nullptr && !text.empty()) job->show(topic, text);
    if (callback != nullptr)
      callback(text.empty() ? PMIX_ERR_NOT_SUPPORTED : PMIX_SUCCESS, context);
  });
}

}  // namespace

PmixHost& pmix_host() {
  static PmixHost host;
  return host;
}

void with_job(const pmix_proc_t& process, std::function<void(PmixJob*)> task) {
  pmix_host().loop->post([name = std::string(process.nspace), task = std::move(task)] {
    const auto job = pmix_host().jobs.find(name);
    task(job == pmix_host().jobs.end() ? nullptr : job->second);
  });
}

void deliver_notices() {
  std::unique_lock lock(notices_mutex);
  const auto due = std::exchange(notices, {});
  lock.unlock();
  for (const auto& [name, rank, event] : due) {
    const auto job = pmix_host().jobs.find(name);
    if (job != pmix_host().jobs.end()) (job->second->*event)(rank);
  }
}

pmix_proc_t process_of(const std::string& job, Rank rank) {
  pmix_proc_t process{};
  job.copy(process.nspace, PMIX_MAX_NSLEN);
  process.rank = rank == every_rank ? PMIX_RANK_WILDCARD : rank;
  return process;
}

const pmix_value_t* find_value(Infos infos, std::string_view key) {
  const auto found = std::ranges::find_if(infos, [&](const auto& info) { return info.key == key; });
  return found == infos.end() ? nullptr : &found->value;
}

std::string find_string(Infos infos, std::string_view key) {
  const auto* value = find_value(infos, key);
  const bool is_text = value != nullptr && value->type == PMIX_STRING;
  return is_text && value->data.string != nullptr ? value->data.string : "";
}

void serve_wire_up(pmix_server_module_t& module) {
  module.client_connected = notify<&RankEvents::joined>;
  module.client_finalized = notify<&RankEvents::finalized>;
  module.abort = abort;
  module.fence_nb = fence;
  module.connect = meet;
  module.disconnect = meet;
  module.direct_modex = fetch;
  module.group = group;
  module.log = log;
  // With one, the library itself removes the files that ranks register with it.
  module.job_control = [](auto...) -> pmix_status_t { return PMIX_ERR_NOT_SUPPORTED; };
}

}  // namespace bugle::pmi
