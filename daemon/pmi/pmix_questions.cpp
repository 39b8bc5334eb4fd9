// PMIx's spawn, publish, lookup, unpublish and query.

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "daemon/pmi/pmix_info.hpp"
#include "daemon/pmi/pmix_upcalls.hpp"
#include "runtime/job/departures.hpp"

namespace bugle::pmi {
namespace {

using Infos = std::span<const pmix_info_t>;

constexpr std::pair<const char*, const char*> spawn_keys[] = {
    {PMIX_HOST, "host"},         {PMIX_ADD_HOST, "host"},
    {PMIX_HOSTFILE, "hostfile"}, {PMIX_ADD_HOSTFILE, "hostfile"},
    {PMIX_WDIR, "wdir"},         {PMIX_PREFIX, "path"},
    {PMIX_MAPBY, "map_by"},      {PMIX_RANKBY, "rank_by"},
    {PMIX_BINDTO, "bind_to"},    {PMIX_PPR, "ppr"},
    {PMIX_PSET_NAME, "pset"}};

pmix_status_t status_of(wire::Verdict verdict) {
  constexpr std::array<pmix_status_t, 5> statuses{PMIX_SUCCESS, PMIX_ERROR, PMIX_ERR_NOT_FOUND,
                                                  PMIX_ERR_DUPLICATE_KEY, PMIX_ERR_TIMEOUT};
  return statuses.at(static_cast<std::size_t>(verdict));
}

pmix_status_t ask(const pmix_proc_t& process, wire::Question question, OnAnswer on_answer) {
  with_job(process, [rank = process.rank, question = std::move(question),
                     on_answer = std::move(on_answer)](PmixJob* job) {
    job != nullptr ? job->ask(rank, question, on_answer) : on_answer({0, wire::Verdict::failed});
  });
  return PMIX_SUCCESS;
}

OnAnswer status_through(pmix_op_cbfunc_t callback, void* context) {
  return [=](const wire::Answer& answer) { callback(status_of(answer.verdict), context); };
}

std::vector<std::string> words_of(char** words) {
  std::vector<std::string> all;
  for (; words != nullptr && *words != nullptr; ++words) all.emplace_back(*words);
  return all;
}

wire::SpawnedProgram program_of(const pmix_app_t& app, Infos for_all) {
  wire::SpawnedProgram program{words_of(app.argv),
                               static_cast<std::uint32_t>(std::max(app.maxprocs, 0)),
                               {},
                               read_environment(app.env)};
  if (program.argv.empty()) program.argv.emplace_back();
  if (app.cmd != nullptr) program.argv.front() = app.cmd;
  for (const auto infos : {Infos{app.info, app.ninfo}, for_all}) {
    for (const auto& [theirs, ours] : spawn_keys) {
      if (auto value = find_string(infos, theirs); !value.empty()) {
        program.keys.emplace(ours, std::move(value));
      }
    }
  }
  if (app.cwd != nullptr) program.keys.emplace("wdir", app.cwd);
  return program;
}

pmix_status_t spawn(const pmix_proc_t* process, const pmix_info_t* infos, std::size_t info_count,
                    const pmix_app_t* apps, std::size_t app_count, pmix_spawn_cbfunc_t callback,
                    void* context) {
  wire::Spawn question;
  for (const auto& app : std::span(apps, app_count)) {
    const auto& program = question.programs.emplace_back(program_of(app, {infos, info_count}));
    question.awaits_children = program.variables.contains("OMPI_PARENT_PORT");
  }
  // Open MPI 4's ompi_non_mpi.
  if (find_value({infos, info_count}, "pmix.nonpmi") != nullptr) question.awaits_children = false;
  return ask(*process, std::move(question), [=](const wire::Answer& answer) {
    auto name = process_of(answer.job_name, 0);
    if (answer.verdict != wire::Verdict::done) {
      return callback(PMIX_ERR_JOB_FAILED_TO_LAUNCH, name.nspace, context);
    }
    // The library tells the parent about its children, if they are still there.
    pmix_host().exchange->learn(
        {answer.job_name}, [=](bool) mutable { callback(PMIX_SUCCESS, name.nspace, context); });
  });
}

wire::Name name_of(const pmix_info_t& info) {
  if (info.value.type == PMIX_STRING) return {info.key, find_string({&info, 1}, info.key)};
  return {info.key, pack(&info.value, PMIX_VALUE), false};
}

void load(pmix_pdata_t& entry, const wire::Name& name) {
  entry.proc = process_of(name.publisher.job, name.publisher.rank);
  name.key.copy(entry.key, PMIX_MAX_KEYLEN);
  if (name.is_text) {
    ::PMIx_Value_load(&entry.value, name.value.c_str(), PMIX_STRING);
    return;
  }
  auto bytes = name.value;
  pmix_data_buffer_t buffer{bytes.data(), bytes.data() + bytes.size(), bytes.data(), bytes.size(),
                            bytes.size()};
  std::int32_t count = 1;
  ::PMIx_Data_unpack(nullptr, &buffer, &entry.value, &count, PMIX_VALUE);
}

// The standard keeps names that start with "pmix" for directives.
pmix_status_t publish(const pmix_proc_t* process, const pmix_info_t* infos, std::size_t count,
                      pmix_op_cbfunc_t callback, void* context) {
  const auto* persistence = find_value({infos, count}, PMIX_PERSISTENCE);
  wire::Publish question{
      {}, persistence != nullptr && persistence->data.persist == PMIX_PERSIST_FIRST_READ};
  for (const auto& info : Infos{infos, count}) {
    if (!std::string_view(info.key).starts_with("pmix")) question.names.push_back(name_of(info));
  }
  return ask(*process, std::move(question), status_through(callback, context));
}

pmix_status_t lookup(const pmix_proc_t* process, char** keys, const pmix_info_t* infos,
                     std::size_t count, pmix_lookup_cbfunc_t callback, void* context) {
  wire::Lookup question{words_of(keys)};
  const auto* wait = find_value({infos, count}, PMIX_WAIT);
  if (wait != nullptr && (wait->type != PMIX_BOOL || wait->data.flag)) {
    const auto* limit = find_value({infos, count}, PMIX_TIMEOUT);
    question.wait_seconds = limit != nullptr ? std::max(limit->data.integer, 0) : 0;
  }
  return ask(*process, std::move(question), [=](const wire::Answer& answer) {
    std::vector<pmix_pdata_t> found(answer.names.size());
    for (std::size_t at = 0; at < found.size(); ++at) load(found[at], answer.names[at]);
    callback(status_of(answer.verdict), found.data(), found.size(), context);
    for (auto& entry : found) ::PMIx_Value_destruct(&entry.value);
  });
}

pmix_status_t unpublish(const pmix_proc_t* process, char** keys, const pmix_info_t*, std::size_t,
                        pmix_op_cbfunc_t callback, void* context) {
  return ask(*process, wire::Unpublish{words_of(keys)}, status_through(callback, context));
}

// Older libraries do not say who asks, and then all the jobs of this host are meant.
std::vector<const Share*> jobs_meant(const PmixJob* asker) {
  if (asker != nullptr) return {&asker->share()};
  std::vector<const Share*> shares;
  for (const auto& [name, job] : pmix_host().jobs) shares.push_back(&job->share());
  return shares;
}

std::vector<pmix_proc_t> members_of(const std::vector<const Share*>& jobs, const std::string& set) {
  std::vector<pmix_proc_t> members;
  for (const auto* share : jobs) {
    for (Rank rank = 0; rank < share->size(); ++rank) {
      if (share->job().programs.apps[share->app_of(rank)].process_set == set) {
        members.push_back(process_of(share->job().name, rank));
      }
    }
  }
  return members;
}

bool answer_departure(InfoList& results, const std::string& key) {
  const auto job = pmix_host().jobs.find(key.substr(departure_query.size()));
  if (job == pmix_host().jobs.end()) return false;
  const auto& departure = job->second->departure();
  if (departure) results.add_rank(key.c_str(), departure->rank);
  return departure.has_value();
}

// Whether the key is one that Bugle serves.
bool answer_query(InfoList& results, const std::vector<const Share*>& jobs, const std::string& key,
                  const std::string& set) {
  if (key.starts_with(departure_query)) return answer_departure(results, key);
  std::set<std::string> names;
  for (const auto* share : jobs) names.merge(process_sets_of(share->job()));
  if (key == PMIX_QUERY_NUM_PSETS) {
    const std::size_t count = names.size();
    results.add(key.c_str(), &count, PMIX_SIZE);
  } else if (key == PMIX_QUERY_PSET_NAMES) {
    results.add(key.c_str(), fmt::to_string(fmt::join(names, ",")));
  } else if (key == PMIX_QUERY_PSET_MEMBERSHIP && names.contains(set)) {
    auto members = members_of(jobs, set);
    const pmix_data_array_t array{PMIX_PROC, members.size(), members.data()};
    results.add(key.c_str(), &array, PMIX_DATA_ARRAY);
  } else {
    return false;
  }
  return true;
}

pmix_status_t query(pmix_proc_t* process, pmix_query_t* queries, std::size_t count,
                    pmix_info_cbfunc_t callback, void* context) {
  std::vector<std::pair<std::string, std::string>> asked;  // each key, and the set that it is about
  for (const auto& each : std::span(queries, count)) {
    for (const auto& key : words_of(each.keys)) {
      asked.emplace_back(key, find_string({each.qualifiers, each.nqual}, PMIX_PSET_NAME));
    }
  }
  with_job(*process, [=](PmixJob* job) {
    auto results = std::make_unique<InfoList>();
    const auto is_served = [&](const auto& each) {
      return answer_query(*results, jobs_meant(job), each.first, each.second);
    };
    if (!std::ranges::all_of(asked, is_served)) {
      return callback(PMIX_ERR_NOT_SUPPORTED, nullptr, 0, context, nullptr, nullptr);
    }
    InfoList::lend(std::move(results), callback, context);
  });
  return PMIX_SUCCESS;
}

}  // namespace

void serve_questions(pmix_server_module_t& module) {
  module.spawn = spawn;
  module.publish = publish;
  module.lookup = lookup;
  module.unpublish = unpublish;
  module.query = query;
}

}  // namespace bugle::pmi
