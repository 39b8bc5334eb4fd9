#include "tests/simulation/scenario.hpp"

#include <csignal>

#include "daemon/plm/branches.hpp"
#include "launcher/lifecycle.hpp"
#include "launcher/roll_call.hpp"
#include "runtime/overloaded.hpp"
#include "runtime/wire/codec.hpp"
#include "tests/simulation/daemon.hpp"

namespace bugle::simulation {
namespace {

namespace action = launcher::action;

constexpr Time silence_timeout = 120s;
constexpr std::uint64_t most_events_per_daemon = 10'000;

template <class Message>
concept ForLifecycle = requires(launcher::Lifecycle& lifecycle, Message message) {
  lifecycle.on(DaemonId{}, message);
};

std::uint32_t fan_out_of(const Scenario& scenario) {
  if (scenario.fan_out) return *scenario.fan_out;
  auto settings = scenario.settings;
  settings["plm_ssh_agent"] = {"/bin/true", "the simulation"};  // never run, but it must exist
  return plm::fan_out(plm::choose(settings, {}).module.get(), settings);
}

ras::Allocation allocation_of(std::uint32_t daemons) {
  ras::Allocation allocation{.this_host = 0};
  for (DaemonId daemon = 0; daemon < daemons; ++daemon) {
    allocation.hosts.push_back({host_name(daemon), ""});
  }
  return allocation;
}

Programs programs() { return {{App{{"./program"}}}, {{"ENVIRONMENT", std::string(2000, 'e')}}}; }

Job job_of(const Scenario& scenario) {
  Job job{the_job, std::string(40, 'n'), std::string(33, 'k'), programs()};
  for (DaemonId daemon = 0; daemon < scenario.daemons; ++daemon) {
    job.hosts.push_back({host_name(daemon), daemon, 0});
  }
  job.layouts = {{std::vector(scenario.ranks_per_host, Seat{{0}, {}})}};
  job.app_sizes = {scenario.daemons * scenario.ranks_per_host};
  job.map.runs = {{0, scenario.daemons, scenario.ranks_per_host, 1}};
  return job;
}

template <class Kind>
std::size_t bytes_beyond_empty(const Kind& message) {
  return wire::encode(message).size() - wire::encode(Kind{}).size();
}

// A model of launcher::Launch.
class Launch {
 public:
  explicit Launch(const Scenario& scenario)
      : scenario_(scenario),
        world_{scenario,
               {scenario.settings, scenario.daemons, fan_out_of(scenario), scenario.conditions,
                scenario.seed},
               {{0, scenario.daemons}}},
        root_(world_.cluster[root_daemon]),
        roll_call_(allocation_of(scenario.daemons)),
        lifecycle_(roll_call_.daemon_names(), 30s) {
    world_.cluster.left_out = std::bind_front(&Launch::left_out, this);
    daemons_.emplace_back(world_, root_daemon, std::bind_front(&Launch::on_message, this));
    while (daemons_.size() < scenario.daemons)
      daemons_.emplace_back(world_, daemons_.size(), nullptr);
  }

  Outcome run() {
    daemons_.front().start(
        {scenario_.daemons, roll_call_.daemon_hosts(), {}, scenario_.settings, programs()});
    world_.cluster[scenario_.victim].at(scenario_.moment, [this] { strike_host(); });
    root_.at(scenario_.moment, [this] { strike_launcher(); });
    world_.cluster.run(most_events_per_daemon * scenario_.daemons);
    return sum_up();
  }

 private:
  void strike_host() {
    auto& victim = world_.cluster[scenario_.victim];
    if (scenario_.fault == Fault::daemon_killed) victim.stop();
    if (scenario_.fault == Fault::host_falls_silent) victim.stop(silence_timeout);
    if (scenario_.fault == Fault::rank_fails) daemons_[scenario_.victim].fail_a_rank();
  }

  void strike_launcher() {
    if (scenario_.fault == Fault::launcher_killed) root_.stop();
    if (scenario_.fault == Fault::rank_outlasts_timeout) perform(lifecycle_.on_timeout(1s));
    if (scenario_.fault != Fault::rank_outlasts_sigkill) return;
    perform(lifecycle_.on_signal(SIGINT, SIGINT));
    perform(lifecycle_.on_signal(SIGINT, SIGINT));
  }

  void on_message(DaemonId source, wire::Message message) {
    std::visit(Overloaded{[&](wire::Hello& hello) { on_hello(std::move(hello)); },
                          [&]<class Other>(Other& other) {
                            if constexpr (ForLifecycle<Other>)
                              perform(lifecycle_.on(source, other));
                          }},
               message);
  }

  void on_hello(wire::Hello hello) {
    roll_call_.record(std::move(hello));
    if (!roll_call_.is_complete() || lifecycle_.ending()) return;
    std::set<DaemonId> daemons;
    for (DaemonId daemon = 0; daemon < scenario_.daemons; ++daemon) daemons.insert(daemon);
    lifecycle_.on_launch(daemons);
    roster_bytes_ = bytes_beyond_empty(roll_call_.roster());
    launch_bytes_ = bytes_beyond_empty(wire::Launch{job_of(scenario_)});
    root_.router.broadcast(wire::Roster{});
    root_.router.broadcast(wire::Launch{});
  }

  std::size_t left_out(DaemonId sender, const wire::Message& message) const {
    const auto keys = [&](const std::string& fence, std::size_t hosts) {
      return fence == fence_names.front() ? hosts * scenario_.ranks_per_host * scenario_.key_bytes
                                          : 0;
    };
    return std::visit(
        Overloaded{[&](const wire::Roster&) { return roster_bytes_; },
                   [&](const wire::Launch&) { return launch_bytes_; },
                   [&](const wire::Gather& part) {
                     return keys(part.name, overlay::count_under(root_.router.routing(), sender,
                                                                 world_.everyone));
                   },
                   [&](const wire::Gathered& all) { return keys(all.name, scenario_.daemons); },
                   [](const auto&) { return std::size_t{0}; }},
        message);
  }

  void perform(const launcher::Actions& actions) {
    const Overloaded performer{
        [&](const action::Say& say) { world_.outcome.said.push_back(say.text); },
        [&](const action::Terminate& how) {
          root_.router.broadcast(wire::Terminate{the_job, how.signal});
        },
        [](const action::Announce&) {},  // no simulated job outlives a rank
        [&](const action::SetDeadline& deadline) {
          root_.after(deadline.delay, [this, number = ++deadlines_] {
            if (number == deadlines_) perform(lifecycle_.on_deadline());
          });
        },
        [&](const action::Finish&) {
          world_.outcome.status = lifecycle_.status();
          world_.outcome.ended = root_.now();
          root_.stop();
        }};
    for (const auto& action : actions) std::visit(performer, action);
  }

  Outcome sum_up() {
    auto outcome = world_.outcome;
    outcome.key_fence = world_.fences[0].last_out - world_.fences[0].last_in;
    outcome.empty_fence = world_.fences[1].last_out - world_.fences[1].last_in;
    outcome.launcher = root_.traffic();
    for (DaemonId daemon = 0; daemon < scenario_.daemons; ++daemon) {
      const auto& host = world_.cluster[daemon];
      if (host.is_up()) ++outcome.daemons_left;
      outcome.processor_time += host.processor_time();
      for (const auto count : {&Traffic::links, &Traffic::messages, &Traffic::bytes}) {
        outcome.busiest.*count = std::max(outcome.busiest.*count, host.traffic().*count);
      }
    }
    return outcome;
  }

  const Scenario& scenario_;
  World world_;
  Host& root_;
  launcher::RollCall roll_call_;
  launcher::Lifecycle lifecycle_;
  std::deque<Daemon> daemons_;
  std::size_t roster_bytes_ = 0;
  std::size_t launch_bytes_ = 0;
  std::uint64_t deadlines_ = 0;
};

}  // namespace

std::string host_name(DaemonId daemon) { return "node" + std::to_string(daemon); }

Outcome simulate(const Scenario& scenario) { return Launch(scenario).run(); }

}  // namespace bugle::simulation
