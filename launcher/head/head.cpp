#include "launcher/head/head.hpp"

#include <algorithm>
#include <csignal>

#include "runtime/overloaded.hpp"
#include "runtime/text/words.hpp"

namespace bugle::head {
namespace {

// 0 for a message that concerns no job.
JobId job_of(const wire::Message& message) {
  return std::visit(Overloaded{[](const wire::Launch& launch) { return launch.job.id; },
                               [](const auto& other) -> JobId {
                                 if constexpr (requires { JobId{other.job}; }) return other.job;
                                 return 0;
                               }},
                    message);
}

wire::Boot boot_for(const launcher::RollCall& roll_call, const Head::Setup& setup) {
  auto hosts = roll_call.daemon_hosts();
  if (!setup.asks_hosts) hosts.resize(1);
  const auto count = static_cast<std::uint32_t>(hosts.size());
  return {count, std::move(hosts), {}, setup.settings, setup.programs, bool{setup.on_client}};
}

// All that another job's ranks may ask of it.
Job description_of(const Job& job) {
  Job description{.id = job.id,
                  .name = job.name,
                  .hosts = job.hosts,
                  .app_sizes = job.app_sizes,
                  .map = job.map,
                  .universe_size = job.universe_size,
                  .parent = job.parent};
  for (const auto& app : job.programs.apps) {
    description.programs.apps.push_back({app.argv, app.folder});
  }
  return description;
}

}  // namespace

Head::Head(os::Loop& loop, const os::Origin& origin, const ras::Allocation& allocation, Setup setup,
           launcher::OnMessage on_news)
    : loop_(loop),
      on_news_(std::move(on_news)),
      is_standing_(setup.on_client),
      roll_call_(allocation),
      daemon_(loop, origin, std::move(setup.daemon), boot_for(roll_call_, setup),
              std::bind_front(&Head::on_message, this), setup.on_client),
      names_(loop) {}

void Head::enlist(const std::vector<wire::Member>& members) {
  std::vector<Host> hosts(members.size());
  std::ranges::transform(members, hosts.begin(), &wire::Member::host);
  daemon_.node().enlist(hosts);
  for (const auto& member : members) roll_call_.enrol(member);
}

ClientId Head::attach(launcher::OnMessage client) {
  clients_[++last_client_] = std::move(client);
  return last_client_;
}

void Head::detach(ClientId client) {
  clients_.erase(client);
  announce(slots_.withdraw(client));
  for (auto next = jobs_.begin(); next != jobs_.end();) {
    const auto& [job, entry] = *next++;
    if (entry.client != client) continue;
    entry.description ? tell_hosts(entry.running, wire::Terminate{job, SIGKILL}) : forget(job);
  }
}

void Head::send(ClientId client, DaemonId to, wire::Message message) {
  if (auto* wanted = std::get_if<wire::SlotsWanted>(&message)) {
    return announce(slots_.request(client, std::move(*wanted)));
  }
  if (to < roll_call_.members().size()) return daemon_.node().router().send(to, std::move(message));
  const auto job = jobs_.find(job_of(message));
  if (job == jobs_.end()) return;
  if (to == launcher::to_head) return forget(job->first);
  take_note(job->second, message);
  tell_hosts(job->second.hosts, std::move(message));
}

void Head::take_note(Entry& entry, const wire::Message& message) {
  if (const auto* survey = std::get_if<wire::SurveyWanted>(&message)) {
    for (const auto [first, count] : survey->daemons) {
      for (auto daemon = first; daemon < first + count; ++daemon) {
        entry.hosts.insert(daemon);
        if (roll_call_.is_dead(daemon))
          tell(entry.client, daemon, wire::Lost{daemon, "it is lost"});
      }
    }
  } else if (const auto* launch = std::get_if<wire::Launch>(&message)) {
    entry.description = description_of(launch->job);
    for (const auto& host : launch->job.hosts) {
      if (!roll_call_.is_dead(host.daemon)) entry.running.insert(host.daemon);
    }
    if (entry.running.empty()) loop_.post([this, job = launch->job.id] { forget(job); });
  }
}

// Standing daemons hear only of their own jobs. Others have one launch, and relay for each other.
void Head::tell_hosts(const std::set<DaemonId>& hosts, wire::Message message) {
  auto& router = daemon_.node().router();
  if (!is_standing_) return router.broadcast(std::move(message));
  std::vector<DaemonId> others;
  std::ranges::copy_if(hosts, std::back_inserter(others), [this](DaemonId daemon) {
    return daemon != root_daemon && !roll_call_.is_dead(daemon);
  });
  router.tell(others, message);
  if (hosts.contains(root_daemon)) router.send(root_daemon, std::move(message));
}

void Head::tell(ClientId client, DaemonId source, wire::Message message) {
  const auto found = clients_.find(client);
  if (found != clients_.end()) found->second(source, std::move(message));
}

void Head::announce(Slots::Decisions decisions) {
  for (auto& decision : decisions) {
    if (decision.answer.job != 0) {
      auto& entry = jobs_[decision.answer.job] = {decision.client, std::move(decision.command)};
      for (const auto& grant : decision.answer.grants) entry.hosts.insert(grant.daemon);
    }
    loop_.post([this, client = decision.client, answer = std::move(decision.answer)] {
      tell(client, root_daemon, answer);
    });
  }
}

void Head::on_message(DaemonId source, wire::Message message) {
  if (auto* hello = std::get_if<wire::Hello>(&message)) return on_hello(std::move(*hello));
  if (const auto* lost = std::get_if<wire::Lost>(&message)) return lose(*lost);
  if (auto* ask = std::get_if<wire::Ask>(&message)) return on_ask(source, std::move(*ask));
  const auto job = job_of(message);
  if (job == 0 && is_standing_ && std::holds_alternative<wire::Note>(message))
    return pass_on(std::get<wire::Note>(message));
  if (job == 0) return on_news_(source, std::move(message));
  const auto entry = jobs_.find(job);
  if (entry == jobs_.end()) return;
  const bool is_last_word = std::holds_alternative<wire::HostFinished>(message);
  tell(entry->second.client, source, std::move(message));
  if (is_last_word) on_host_done(job, source);
}

void Head::pass_on(const wire::Note& note) {
  for (const auto& [job, entry] : jobs_) {
    const auto is_used = [&hosts = entry.hosts](DaemonId daemon) { return hosts.contains(daemon); };
    if (note.about.empty() || std::ranges::any_of(note.about, is_used))
      tell(entry.client, root_daemon, note);
  }
}

void Head::on_hello(wire::Hello hello) {
  const auto daemon = hello.daemon;
  roll_call_.record(std::move(hello));
  if (roll_call_.members().at(daemon).is_usable)
    slots_.add_host(daemon, roll_call_.slots_of(daemon));
  if (roll_call_.is_complete() && !std::exchange(has_sent_roster_, true)) {
    daemon_.node().router().broadcast(roll_call_.roster());
  }
  on_news_(daemon, wire::Hello{daemon});
}

void Head::lose(const wire::Lost& lost) {
  if (roll_call_.is_dead(lost.daemon)) return;
  roll_call_.bury(lost.daemon);
  if (lost.daemon != root_daemon) daemon_.node().drop(lost.daemon);
  announce(slots_.remove_host(lost.daemon));
  on_news_(lost.daemon, lost);
  if (!is_standing_) return;
  for (const auto& [id, client] : clients_) client(lost.daemon, lost);
  for (auto next = jobs_.begin(); next != jobs_.end();) on_host_done(next++->first, lost.daemon);
}

void Head::on_host_done(JobId job, DaemonId daemon) {
  auto& running = jobs_.at(job).running;
  // A launch's own daemons end with its last job, and need not clean up after that one.
  const bool is_last = !is_standing_ && jobs_.size() == 1;
  if (running.erase(daemon) > 0 && running.empty() && !is_last) forget(job);
}

void Head::forget(JobId job) {
  auto entry = jobs_.extract(job);
  if (!entry) return;
  auto& told = entry.mapped().hosts;
  told.merge(entry.mapped().acquainted);
  told.insert(root_daemon);  // where its gathers met
  tell_hosts(told, wire::Forget{job});
  if (const auto& description = entry.mapped().description) names_.forget(description->name);
  announce(slots_.release(job));
}

void Head::on_ask(DaemonId source, wire::Ask ask) {
  const auto reply = [this, source, ticket = ask.ticket](wire::Answer answer) {
    answer.ticket = ticket;
    daemon_.node().router().send(source, std::move(answer));
  };
  if (const auto* question = std::get_if<wire::Describe>(&ask.question)) {
    return reply(describe(source, question->job));
  }
  const auto entry = jobs_.find(ask.job);
  if (entry == jobs_.end()) return;
  const RankOfJob asker{entry->second.description.value().name, ask.rank};
  std::visit(
      Overloaded{[&](wire::Spawn&) { tell(entry->second.client, source, ask); },
                 [](wire::Describe&) {},
                 [&](auto& about_names) { names_.on(asker, std::move(about_names), reply); }},
      ask.question);
}

wire::Answer Head::describe(DaemonId asker, const std::string& name) {
  for (auto& [job, entry] : jobs_) {
    if (!entry.description || entry.description->name != name) continue;
    entry.acquainted.insert(asker);
    return {.job = entry.description};
  }
  return {0, wire::Verdict::not_found};
}

std::string Head::status() const {
  std::string text;
  for (DaemonId daemon = 0; daemon < roll_call_.members().size(); ++daemon) {
    const auto& name = roll_call_.name_of(daemon);
    if (roll_call_.is_dead(daemon)) text += fmt::format("host {}: lost\n", name);
    if (!roll_call_.members()[daemon].is_usable) continue;
    text += fmt::format("host {}: {} of {} slots busy\n", name, slots_.busy(daemon),
                        roll_call_.slots_of(daemon));
  }
  for (const auto& [job, entry] : jobs_) {
    std::vector<std::string> names;
    for (const auto daemon : entry.hosts) names.push_back(roll_call_.name_of(daemon));
    text += fmt::format("job {}: running on {}: {}\n", job, text::list_some(names), entry.command);
  }
  for (const auto& command : slots_.waiting_commands())
    text += fmt::format("waiting: {}\n", command);
  return text;
}

}  // namespace bugle::head
