#include "daemon/plm/branches.hpp"

#include <algorithm>
#include <set>

#include "daemon/plm/preamble.hpp"
#include "runtime/mca/parameter.hpp"
#include "runtime/text/words.hpp"

namespace bugle::plm {
namespace {

const mca::Parameter<std::uint32_t> ssh_fan_out{
    "plm_ssh_fan_out", 32, "How many daemons one daemon starts at once. They start the rest.",
    mca::Range{1, max_hosts}};
const mca::Parameter<std::string> prefix{
    "plm_prefix", "", "Where Bugle is installed on the other hosts, if not where it is here."};
const mca::Parameter<std::uint32_t> timeout{"plm_launch_timeout", 60,
                                            "Seconds that a daemon has to start and report.",
                                            mca::Range{1, 86400}};

constexpr std::size_t max_banner_bytes = 1 << 20;
constexpr std::chrono::seconds exit_patience{5};

constexpr std::chrono::seconds relays_login_patience{5};

// When a link closes, the agent's words or exit, which say why, are usually just behind.
constexpr std::chrono::milliseconds wait_for_reason{500};

}  // namespace

mca::Selected<Starter> choose(const mca::Settings& settings, const Environment& environment) {
  return framework.select(settings, {&environment});
}

std::uint32_t fan_out(const Starter* starter, const mca::Settings& settings) {
  return starter == nullptr || starter->starts_all_at_once() ? max_hosts : ssh_fan_out(settings);
}

std::chrono::seconds launch_timeout(const mca::Settings& settings) {
  return std::chrono::seconds(timeout(settings));
}

void Branches::start(const Starter* starter, const std::vector<wire::DaemonRange>& branches,
                     const std::filesystem::path& folder) {
  const bool has_streams = starter != nullptr && !starter->starts_all_at_once();
  for (const auto daemons : branches) {
    auto& branch = branches_.try_emplace(daemons.first, services_.loop).first->second;
    branch.daemons = daemons;
    set_deadline(branch);
    if (has_streams) start_agent(*starter, {daemons.first, 1}, folder);
  }
  if (starter == nullptr || has_streams || branches.empty()) return;
  start_agent(*starter, {branches.front().first, static_cast<std::uint32_t>(branches.size())},
              folder);
}

// If these hosts are a spawn's, a failure here must not be the running job's.
void Branches::start_agent(const Starter& starter, wire::DaemonRange daemons,
                           const std::filesystem::path& folder) try {
  auto& agent = add_agent(starter, hosts_of(daemons), folder);
  starter.starts_all_at_once() ? summon(agent, daemons)
                               : link_through(branches_.at(daemons.first), agent);
} catch (const Error& error) {
  for (auto daemon = daemons.first; daemon < daemons.first + daemons.count; ++daemon) {
    lose(branches_.at(daemon), error.what());
  }
}

std::span<const Host> Branches::hosts_of(wire::DaemonRange daemons) const {
  return std::span(services_.boot.hosts)
      .subspan(daemons.first - services_.router.self(), daemons.count);
}

// Where hosts cannot reach each other, a login may well hang. Daemon 0 gets its turn soon.
void Branches::set_deadline(Branch& branch) {
  auto limit = launch_timeout(services_.boot.settings);
  if (!is_root() && !branch.is_linked) limit = std::min(limit, relays_login_patience);
  branch.deadline.start_on_own_time(limit, [this, &branch, limit] { on_deadline(branch, limit); });
}

// The first loss ends a launch, so it speaks for the others that are as late.
void Branches::on_deadline(Branch& branch, std::chrono::seconds limit) {
  std::vector<std::string> others;
  for (auto& [daemon, other] : branches_) {
    if (&other == &branch || other.has_reported || other.is_settled) continue;
    const auto& name = hosts_of(other.daemons).front().name;
    others.push_back(other.stream ? other.agent->explain(name) : name);
  }
  lose(branch,
       fmt::format("its daemon did not report within {} s ({})", limit.count(), timeout.name()),
       others.empty() ? "" : "; nor did those on " + text::list_some(others));
}

Agent& Branches::add_agent(const Starter& starter, std::span<const Host> hosts,
                           const std::filesystem::path& folder) {
  const std::filesystem::path remote_prefix = prefix(services_.boot.settings);
  const auto bugled =
      (remote_prefix.empty() ? services_.origin.prefix : remote_prefix) / "bin/bugled";
  return agents_.emplace_back(services_.loop, services_.origin,
                              starter.command_for(hosts, bugled, folder),
                              [this, &starter](const std::string& line) {
                                if (!starter.is_news(line)) return false;
                                if (!std::exchange(told_news_, true))
                                  services_.report(wire::Note{0, line});
                                return true;
                              });
}

void Branches::link_through(Branch& branch, Agent& agent) {
  auto streams = agent.take_streams();
  os::write_all(streams.output.get(), encode({services_.key, branch.daemons.first}));
  branch.agent = &agent;
  branch.stream.emplace(
      services_.loop, std::move(streams),
      wire::SecureStream(services_.key, services_.router.self(), max_banner_bytes),
      overlay::Link::Call{branch.daemons.first},
      overlay::Link::Events{
          [this, &branch] { on_linked(branch, *branch.stream); },
          [this](std::string_view frame) { services_.router.on_frame(frame); },
          [this, &branch](const std::string& fault) { on_closed(branch, fault); }});
}

void Branches::summon(Agent& agent, wire::DaemonRange daemons) {
  wire::Summons summons{services_.switchboard.contact(), {}, daemons.first};
  for (const auto& host : hosts_of(daemons)) {
    branches_.at(daemons.first + summons.hosts.size()).agent = &agent;
    summons.hosts.push_back(host.name);
  }
  auto streams = agent.take_streams();
  auto& summoning = summonings_.emplace_back();
  summoning.unread_output = std::move(streams.input);
  summoning.pipe = os::Watch(services_.loop, std::move(streams.output));
  summoning.outbox.send(encode({services_.key, root_daemon, std::move(summons)}));
}

void Branches::on_call(overlay::Link& link) {
  const auto found = branches_.find(link.peer().value());
  if (found == branches_.end() || found->second.stream || found->second.is_linked) return;
  found->second.is_settled ? link.close() : on_linked(found->second, link);
}

bool Branches::on_call_ended(DaemonId daemon) {
  const auto found = branches_.find(daemon);
  if (found == branches_.end() || found->second.stream) return false;
  on_closed(found->second, "");
  return true;
}

void Branches::on_linked(Branch& branch, overlay::Link& link) {
  const auto& boot = services_.boot;
  const auto hosts = hosts_of(branch.daemons);
  branch.is_linked = true;
  if (!is_root()) set_deadline(branch);
  services_.mesh.add_boot_link(branch.daemons.first, link);
  services_.router.tell_on_boot_link(branch.daemons.first,
                                     wire::Boot{boot.daemon_count,
                                                {hosts.begin(), hosts.end()},
                                                services_.switchboard.contact(),
                                                boot.settings,
                                                boot.programs,
                                                boot.is_standing});
}

void Branches::on_hello(DaemonId daemon) {
  const auto branch = branches_.find(daemon);
  if (branch == branches_.end() || branch->second.is_closed) return;
  branch->second.has_reported = true;
  branch->second.deadline.cancel();
}

void Branches::on_closed(Branch& branch, const std::string& fault) {
  branch.is_closed = true;
  if (!fault.empty() || branch.agent == nullptr || branch.agent->pid() == 0)
    return lose(branch, fault);
  await_reason(branch);
}

void Branches::await_reason(Branch& branch) {
  branch.deadline.start(wait_for_reason, [this, &branch] { lose(branch, ""); });
}

void Branches::on_child_exit(pid_t pid, int wait_status) {
  const auto agent = std::find_if(agents_.begin(), agents_.end(),
                                  [&](const Agent& each) { return each.pid() == pid; });
  if (agent == agents_.end()) return;
  agent->on_exit(wait_status);
  for (auto& [daemon, branch] : branches_) {
    if (branch.agent != &*agent) continue;
    if (branch.stream && !branch.is_closed) {
      // Its daemon's last words may still be in the pipe.
      if (agent->has_failed()) await_reason(branch);
    } else if (branch.is_closed || agent->has_failed() || !branch.is_linked) {
      lose(branch, "");
    }
  }
}

void Branches::lose(Branch& branch, const std::string& what, const std::string& postscript) {
  branch.deadline.cancel();
  if (std::exchange(branch.is_settled, true)) return;
  if (!is_root() && !branch.is_linked) {
    drop(branch.daemons.first);
    return services_.report(wire::Unstarted{branch.daemons});
  }
  auto reason = !what.empty()      ? what
                : branch.is_linked ? "its daemon ended"
                                   : "cannot start a daemon";
  if (branch.agent != nullptr) reason = branch.agent->explain(reason);
  services_.report(wire::Lost{branch.daemons.first, reason + postscript});
}

void Branches::abandon(DaemonId daemon, const std::string& why) {
  auto& branch = branches_.at(daemon);
  lose(branch, why);
  drop(daemon);
  if (branch.stream) branch.agent->hang_up();
}

void Branches::drop(DaemonId daemon) {
  const auto found = branches_.find(daemon);
  if (found == branches_.end()) return;
  auto& branch = found->second;
  branch.is_settled = true;
  branch.deadline.cancel();
  if (!branch.stream) return;
  branch.stream->close();
  if (!branch.is_linked) branch.agent->interrupt();
}

// A daemon cleans up and exits when its link closes. An agent with no daemon yet is killed.
void Branches::dismiss() {
  std::set<const Agent*> serving;
  for (auto& [daemon, branch] : branches_) {
    branch.is_settled = true;
    branch.deadline.cancel();
    if (branch.stream) branch.stream->close();
    if (branch.is_linked) serving.insert(branch.agent);
  }
  summonings_.clear();
  for (const auto& agent : agents_) {
    if (!serving.contains(&agent)) agent.interrupt();
  }
}

std::set<pid_t> Branches::agent_pids() const {
  std::set<pid_t> pids;
  for (const auto& agent : agents_) pids.insert(agent.pid());
  return pids;
}

void Branches::await_exits() {
  const auto deadline = std::chrono::steady_clock::now() + exit_patience;
  for (auto& agent : agents_) agent.await_exit(deadline);
}

}  // namespace bugle::plm
