#include "daemon/plm/branches.hpp"

#include <sys/wait.h>

#include <csignal>

#include "daemon/plm/starter.hpp"
#include "runtime/mca/parameter.hpp"
#include "runtime/os/processes.hpp"

namespace bugle::plm {
namespace {

const mca::Parameter<std::uint32_t> fan_out_parameter{
    "plm_ssh_fan_out", 64, "How many daemons one daemon starts at once. They start the rest.",
    mca::Range{1, max_hosts}};
const mca::Parameter<std::string> prefix{
    "plm_prefix", "", "Where Bugle is installed on the other hosts, if not where it is here."};
const mca::Parameter<std::uint32_t> launch_timeout{"plm_launch_timeout", 60,
                                                   "Seconds that a daemon has to start and report.",
                                                   mca::Range{1, 86400}};

constexpr std::chrono::seconds exit_patience{5};

}  // namespace

std::uint32_t fan_out(const mca::Settings& settings) { return fan_out_parameter(settings); }

std::string chosen_component(const mca::Settings& settings, const Environment& environment) {
  return framework.select(settings, {&environment}).name;
}

void Branches::start(const wire::Boot& boot, const wire::Key& key) {
  const auto& branches = router_.boot_tree().branches();
  if (branches.empty()) return;
  const auto starter = framework.select(boot.settings, {&origin_.environment}).module;
  const std::filesystem::path remote_prefix = prefix(boot.settings);
  const std::string bugled =
      (remote_prefix.empty() ? origin_.prefix : remote_prefix) / "bin/bugled";
  for (const auto branch : branches) {
    const Agent::Plan plan{
        starter->command_for(boot.hosts.at(branch.first - router_.self()), bugled), router_.self(),
        branch.first, key, std::chrono::seconds(launch_timeout(boot.settings))};
    agents_.try_emplace(branch.first, loop_, origin_, plan, events_for(boot, branch));
  }
}

Agent::Events Branches::events_for(const wire::Boot& boot, wire::DaemonRange branch) {
  const auto send_boot = [this, &boot, branch](overlay::Link& link) {
    mesh_.add_boot_link(branch.first, link);
    const auto first = boot.hosts.begin() + (branch.first - router_.self());
    router_.tell_on_boot_link(branch.first, wire::Boot{boot.daemon_count,
                                                       {first, first + branch.count},
                                                       mesh_.contact(),
                                                       boot.settings,
                                                       boot.programs});
  };
  return {send_boot, [this](std::string_view frame) { router_.on_frame(frame); },
          [this, branch](const std::string& reason) {
            on_lost_({branch.first, reason});
          }};
}

void Branches::on_hello(DaemonId daemon) {
  const auto agent = agents_.find(daemon);
  if (agent != agents_.end()) agent->second.on_daemon_reported();
}

void Branches::on_child_exit(pid_t pid, int wait_status) {
  for (auto& [daemon, agent] : agents_) {
    if (agent.pid() == pid) return agent.on_exit(wait_status);
  }
}

void Branches::dismiss() {
  for (auto& [daemon, agent] : agents_) agent.dismiss();
}

void Branches::await_exits() {
  using Clock = std::chrono::steady_clock;
  const auto deadline = Clock::now() + exit_patience;
  for (auto& [daemon, agent] : agents_) {
    if (agent.pid() == 0) continue;
    while (::waitpid(agent.pid(), nullptr, WNOHANG) == 0) {
      const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline - Clock::now());
      if (left.count() <= 0) {
        ::kill(agent.pid(), SIGKILL);
        break;
      }
      os::wait_for_a_death(left);
    }
  }
}

}  // namespace bugle::plm
