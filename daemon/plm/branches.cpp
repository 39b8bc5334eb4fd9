#include "daemon/plm/branches.hpp"

#include <algorithm>
#include <set>

#include "daemon/plm/preamble.hpp"
#include "runtime/mca/parameter.hpp"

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

void Branches::start(const Starter* starter, const std::filesystem::path& folder) {
  const auto limit = launch_timeout(services_.boot.settings);
  for (const auto daemons : services_.router.boot_tree().branches()) {
    auto& branch = branches_.try_emplace(daemons.first, services_.loop).first->second;
    branch.daemons = daemons;
    branch.deadline.start(limit, [this, &branch, limit] {
      lose(branch, fmt::format("its daemon did not report within {} s ({})", limit.count(),
                               timeout.name()));
    });
  }
  if (branches_.empty()) return;

  const std::span hosts = services_.boot.hosts;
  if (starter != nullptr && !starter->starts_all_at_once()) {
    for (auto& [daemon, branch] : branches_) {
      link_through(branch,
                   add_agent(*starter, hosts.subspan(daemon - services_.router.self(), 1), folder));
    }
    return;
  }
  services_.mesh.expect_boot_calls(
      {[this](DaemonId daemon, overlay::Link& link) { on_linked(branches_.at(daemon), link); },
       [this](DaemonId daemon) { on_closed(branches_.at(daemon), ""); }});
  if (starter != nullptr) summon(add_agent(*starter, hosts.subspan(1), folder));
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
      branch.daemons.first,
      overlay::Link::Events{
          [this, &branch](DaemonId) { on_linked(branch, *branch.stream); },
          [this](std::string_view frame) { services_.router.on_frame(frame); },
          [this, &branch](const std::string& fault) { on_closed(branch, fault); }});
}

void Branches::summon(Agent& agent) {
  wire::Summons summons{services_.mesh.contact(), {}};
  for (auto& [daemon, branch] : branches_) {
    branch.agent = &agent;
    summons.hosts.push_back(services_.boot.hosts.at(daemon).name);
  }
  auto streams = agent.take_streams();
  unread_output_ = std::move(streams.input);
  summons_pipe_ = os::Watch(services_.loop, std::move(streams.output));
  summons_.send(encode({services_.key, root_daemon, std::move(summons)}));
}

void Branches::on_linked(Branch& branch, overlay::Link& link) {
  const auto& boot = services_.boot;
  const auto [daemon, count] = branch.daemons;
  const auto first = boot.hosts.begin() + (daemon - services_.router.self());
  branch.is_linked = true;
  services_.mesh.add_boot_link(daemon, link);
  services_.router.tell_on_boot_link(daemon, wire::Boot{boot.daemon_count,
                                                        {first, first + count},
                                                        services_.mesh.contact(),
                                                        boot.settings,
                                                        boot.programs});
}

void Branches::on_hello(DaemonId daemon) {
  const auto branch = branches_.find(daemon);
  if (branch != branches_.end() && !branch->second.is_closed) branch->second.deadline.cancel();
}

void Branches::on_closed(Branch& branch, const std::string& fault) {
  branch.is_closed = true;
  if (!fault.empty() || branch.agent == nullptr || branch.agent->pid() == 0)
    return lose(branch, fault);
  branch.deadline.start(wait_for_reason, [this, &branch] { lose(branch, ""); });
}

void Branches::on_child_exit(pid_t pid, int wait_status) {
  const auto agent = std::find_if(agents_.begin(), agents_.end(),
                                  [&](const Agent& each) { return each.pid() == pid; });
  if (agent == agents_.end()) return;
  agent->on_exit(wait_status);
  for (auto& [daemon, branch] : branches_) {
    if (branch.agent == &*agent &&
        (branch.is_closed || agent->has_failed() || !(branch.stream || branch.is_linked)))
      lose(branch, "");
  }
}

void Branches::lose(Branch& branch, const std::string& what) {
  branch.deadline.cancel();
  if (std::exchange(branch.is_settled, true)) return;
  auto reason = !what.empty()      ? what
                : branch.is_linked ? "its daemon ended"
                                   : "cannot start a daemon";
  if (branch.agent != nullptr) reason = branch.agent->explain(reason);
  services_.report(wire::Lost{branch.daemons.first, std::move(reason)});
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
  summons_pipe_.close();
  services_.mesh.hang_up();
  for (const auto& agent : agents_) {
    if (!serving.contains(&agent)) agent.interrupt();
  }
}

void Branches::await_exits() {
  const auto deadline = std::chrono::steady_clock::now() + exit_patience;
  for (auto& agent : agents_) agent.await_exit(deadline);
}

}  // namespace bugle::plm
