#include "launcher/spawns.hpp"

#include <algorithm>
#include <csignal>
#include <filesystem>

#include "runtime/os/shortage.hpp"

namespace bugle::launcher {
namespace {

namespace fs = std::filesystem;

options::AppRequest program_for(const wire::SpawnedProgram& program, const App& parent) {
  if (program.argv.empty() || program.argv.front().empty()) throw bad_input("it names no program");
  if (program.ranks == 0 || program.ranks > max_ranks) {
    throw bad_input("it asks for {} ranks; ask for 1 to {}", program.ranks, max_ranks);
  }
  const auto key = [&](const char* name) { return value_of(program.keys, name); };
  options::AppRequest app{program.argv, program.ranks};
  const fs::path folder =
      key("wdir").empty() ? fs::path(parent.folder) : fs::path(parent.folder) / key("wdir");
  if (parent.folder_is_required || folder != parent.folder) app.wdir = folder;
  app.path = key("path").empty() ? parent.search_first : key("path");
  for (const auto* list : {"host", "hosts"}) {
    if (!key(list).empty()) app.hosts.lists.push_back(key(list));
  }
  if (!key("hostfile").empty()) app.hosts.files = {fs::path(parent.folder) / key("hostfile")};
  app.variables = program.variables;
  app.variables.insert(parent.variables.begin(), parent.variables.end());
  app.inherit_environment = parent.inherits_environment;
  app.process_set = key("pset");
  return app;
}

// The first program that says how to place the ranks speaks for all.
rmaps::Directives placement_for(const wire::Spawn& spawn) {
  Environment keys;
  for (const auto& program : spawn.programs) keys.insert(program.keys.begin(), program.keys.end());
  rmaps::Directives placement{value_of(keys, "map_by"), value_of(keys, "rank_by"),
                              value_of(keys, "bind_to")};
  // Open MPI 4 sends "2" or "2:n" for so many on each host.
  if (const auto count = value_of(keys, "ppr"); !count.empty()) {
    const bool is_per_host = count.find(':') == std::string::npos || count.ends_with(":n");
    placement.map_by = "ppr:" + (is_per_host ? count.substr(0, count.find(':')) + ":node" : count);
  }
  placement.oversubscribe = true;
  return placement;
}

template <class... Kinds>
bool is_news_of(const std::set<JobId>& jobs, const wire::Message& message) {
  return ((std::holds_alternative<Kinds>(message) && jobs.contains(std::get<Kinds>(message).job)) ||
          ...);
}

}  // namespace

options::Request request_for(const wire::Spawn& spawn, const App& parent,
                             const options::Request& launch) {
  if (spawn.programs.empty()) throw bad_input("it names no program");
  auto request = launch;
  request.apps.clear();
  for (const auto& program : spawn.programs) request.apps.push_back(program_for(program, parent));
  request.placement = placement_for(spawn);
  for (const auto* name : {"rmaps_map_by", "rmaps_rank_by", "rmaps_bind_to"})
    request.settings.erase(name);
  request.input_to = options::InputTo::none;
  request.input_rank = 0;
  return request;
}

void Spawns::remember(const Job& job) {
  parents_[job.id] = {job.name, job.transport_key, size_of(job), job.universe_size,
                      job.programs.apps};
  for (const auto& host : job.hosts) parents_[job.id].daemons.push_back(host.daemon);
}

void Spawns::forget(JobId job) {
  parents_.erase(job);
  refused_.erase(job);
}

bool Spawns::take(DaemonId source, const wire::Message& message) {
  bool is_taken =
      is_news_of<wire::RankFailed, wire::RankAbsent, wire::RankJoined>(refused_, message);
  if (const auto* ask = std::get_if<wire::Ask>(&message)) begin(source, *ask);
  for (auto& child : children_) {
    if (child.is_answered || is_closed_) continue;
    try {
      is_taken |=
          child.admission ? advance(child, source, message) : watch_start(child, source, message);
    } catch (const std::exception& error) {
      refuse(child, os::as_error(error).what());
      is_taken = !std::holds_alternative<wire::Lost>(message);
    }
  }
  children_.remove_if([](const Child& child) { return child.is_answered; });
  return is_taken;
}

void Spawns::begin(DaemonId caller, const wire::Ask& ask) {
  const auto parent = parents_.find(ask.job);
  if (is_closed_ || parent == parents_.end()) return;
  auto& child = children_.emplace_back(caller, ask, parent->second);
  const auto& spawn = std::get<wire::Spawn>(ask.question);
  try {
    child.request = request_for(spawn, child.parent.apps.at(spawn.parents_program), launch_);
    const bool is_standing = !launch_.dvm_file.empty();
    const bool names_hosts =
        std::ranges::any_of(child.request.apps, [](const auto& app) { return !app.hosts.empty(); });
    // Only a launch's own daemons can be joined by more. Standing ones have other jobs to spare.
    child.planner.emplace(
        child.request, origin_,
        Planner::Ground{.pool = names_hosts && !is_standing ? nullptr : &daemons_.roll_call()});
    const bool stays_home = is_standing && !names_hosts && child.request.placement.map_by.empty();
    child.admission.emplace(*child.planner, daemons_, Admission::Kind::spawned, ++last_ticket_,
                            stays_home ? child.parent.daemons : std::vector<DaemonId>{});
  } catch (const std::exception& error) {
    refuse(child, os::as_error(error).what());
  }
}

bool Spawns::advance(Child& child, DaemonId source, const wire::Message& message) {
  const auto& roll_call = daemons_.roll_call();
  const auto* lost = std::get_if<wire::Lost>(&message);
  if (lost != nullptr && child.admission->needs(lost->daemon)) {
    throw runtime_failure("host {}: {}", roll_call.name_of(lost->daemon), lost->reason);
  }
  const bool is_taken = child.admission->take(source, message);
  if (child.admission->is_ready()) launch(child);
  return is_taken;
}

void Spawns::launch(Child& child) {
  const auto& spawn = std::get<wire::Spawn>(child.ask.question);
  auto job = child.admission->take_job();
  job.parent = {child.parent.name, child.ask.rank};
  job.preset_keys = spawn.preset_keys;
  job.transport_key = child.parent.transport_key;
  job.universe_size = std::max(child.parent.universe_size, child.parent.size + size_of(job));
  child.job = job.id;
  child.name = job.name;
  child.hosts_starting = job.hosts.size();
  events_.start(std::move(job),
                spawn.awaits_children ? std::optional(child.ask.rank) : std::nullopt);
  child.admission.reset();
}

bool Spawns::watch_start(Child& child, DaemonId source, const wire::Message& message) {
  const auto* failure = std::get_if<wire::RankFailed>(&message);
  if (failure != nullptr && failure->job == child.job && failure->cause == wire::Cause::described) {
    refused_.insert(child.job);
    daemons_.send(to_job, wire::Terminate{child.job, SIGKILL});
    throw runtime_failure("on {}, {}", daemons_.roll_call().name_of(source), failure->detail);
  }
  const auto* started = std::get_if<wire::HostStarted>(&message);
  if (started == nullptr || started->job != child.job) return false;
  child.is_answered = --child.hosts_starting == 0;
  if (child.is_answered) {
    daemons_.send(child.caller, wire::Answer{.ticket = child.ask.ticket, .job_name = child.name});
  }
  return true;
}

void Spawns::refuse(Child& child, const std::string& why) {
  if (child.admission) child.admission->give_up();
  child.is_answered = true;
  events_.say(fmt::format("a spawn by rank {} on {} failed: {}", child.ask.rank,
                          daemons_.roll_call().name_of(child.caller), why));
  daemons_.send(child.caller, wire::Answer{child.ask.ticket, wire::Verdict::failed});
}

}  // namespace bugle::launcher
