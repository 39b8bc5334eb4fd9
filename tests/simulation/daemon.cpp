#include "tests/simulation/daemon.hpp"

#include <fmt/core.h>

#include "daemon/plm/branches.hpp"
#include "runtime/overloaded.hpp"

namespace bugle::simulation {
namespace {

constexpr Time wait_for_reason = 500ms;
constexpr Time wait_for_better_news = 700ms;

wire::Contact contact_of(DaemonId daemon) {
  return {{fmt::format("10.{}.{}.{}", 77 + (daemon >> 16), daemon >> 8 & 255, daemon & 255)}, 4000};
}

}  // namespace

Daemon::Daemon(World& world, DaemonId self, const overlay::Router::Deliver& launcher)
    : world_(world),
      host_(world.cluster[self]),
      costs_(world.scenario.costs),
      launcher_(launcher),
      merger_(
          host_.router, [this](Time delay) { set_alarm(delay); }, launcher) {
  host_.on_message = std::bind_front(&Daemon::dispatch, this);
  host_.on_closed = std::bind_front(&Daemon::on_closed, this);
}

void Daemon::dispatch(DaemonId source, wire::Message message) {
  std::visit(
      Overloaded{[&](wire::Boot& boot) { start(boot); },
                 [&](wire::Reports& reports) { on_reports(std::move(reports)); },
                 [&](wire::Lost& lost) { pass_up(lost); }, [&](wire::Roster&) {},
                 [&](wire::Launch&) { on_launch(); }, [&](wire::Terminate&) { on_terminate(); },
                 [&](auto& other) { launcher_(source, std::move(other)); }},
      message);
}

void Daemon::start(const wire::Boot& boot) {
  if (suffers(Fault::daemon_never_reports)) return;
  is_started_ = true;
  const auto shared = std::make_shared<const wire::Boot>(boot);
  for (const auto branch : host_.router.boot_tree().branches()) {
    awaited_.insert(branch.first);
    host_.after(plm::launch_timeout(boot.settings), [this, branch] {
      if (awaited_.contains(branch.first)) lose(branch.first);
    });
    host_.spend(costs_.agent);
    host_.after(costs_.login, [this, branch, shared] { start_branch(branch, *shared); });
  }
  host_.spend(costs_.daemon);
  say_hello();
}

void Daemon::start_branch(wire::DaemonRange branch, const wire::Boot& boot) {
  if (!world_.cluster[branch.first].is_up() && world_.scenario.fault == Fault::daemon_killed) {
    return lose(branch.first);
  }
  const auto first = boot.hosts.begin() + (branch.first - host_.self());
  host_.router.tell_on_boot_link(branch.first, wire::Boot{boot.daemon_count,
                                                          {first, first + branch.count},
                                                          contact_of(host_.self()),
                                                          boot.settings,
                                                          boot.programs});
}

void Daemon::say_hello() {
  Topology topology;
  for (auto& level : topology.levels) level = {{0}, {1}};
  merger_.add({0,
               {{host_.self(),
                 wire::Hello{host_.self(), contact_of(host_.self()), Survey{.libraries = {{}}},
                             std::string(16, 'd'), std::move(topology)}}}});
}

void Daemon::on_reports(wire::Reports reports) {
  for (const auto& [source, news] : reports.reports) {
    if (std::holds_alternative<wire::Hello>(news)) awaited_.erase(source);
  }
  merger_.add(std::move(reports));
}

void Daemon::on_closed(DaemonId neighbour, bool is_boot_link) {
  if (is_boot_link && neighbour < host_.self()) return host_.stop();
  if (!is_started_ || (!is_boot_link && std::exchange(has_broken_link_, true))) return;
  host_.after(is_boot_link ? world_.cluster.up_to(wait_for_reason) : wait_for_better_news,
              [this, neighbour] { lose(neighbour); });
}

void Daemon::set_alarm(Time delay) {
  host_.after(delay, [this, alarm = ++alarms_] {
    if (alarm == alarms_) merger_.on_alarm();
  });
}

void Daemon::lose(DaemonId daemon) {
  awaited_.erase(daemon);
  pass_up({daemon, "its daemon ended"});
}

void Daemon::pass_up(const wire::Lost& lost) {
  if (launcher_) return launcher_(host_.self(), lost);
  host_.router.tell_on_boot_link(host_.router.boot_tree().starter(), lost);
}

void Daemon::on_launch() {
  const auto& scenario = world_.scenario;
  merger_.expect(the_job, world_.everyone);
  host_.spend((costs_.per_host + costs_.per_job_rank * scenario.ranks_per_host) * scenario.daemons);
  ranks_ = Ranks::running;
  host_.after(costs_.per_own_rank * scenario.ranks_per_host, [this] {
    if (ranks_ == Ranks::running) on_ranks_started();
  });
}

void Daemon::on_ranks_started() {
  world_.outcome.launched = std::max(world_.outcome.launched, host_.now());
  report(wire::HostStarted{the_job});
  if (is_doomed_) return fail_a_rank();
  if (suffers(Fault::rank_outlasts_timeout) || suffers(Fault::rank_outlasts_sigkill)) return;
  work_then([this] {
    if (world_.scenario.is_mpi && !suffers(Fault::rank_skips_init)) {
      report(wire::RankJoined{the_job, first_rank()});
      return enter_fence(0);
    }
    report(wire::RankAbsent{the_job, first_rank()});
    succeed();
  });
}

void Daemon::work_then(Task task) {
  host_.after(world_.cluster.up_to(costs_.spread), [this, task = std::move(task)] {
    if (ranks_ == Ranks::running) task();
  });
}

void Daemon::enter_fence(std::size_t number) {
  if (number == fence_names.size()) return succeed();
  auto& fence = world_.fences.at(number);
  ++fence.entered;
  fence.last_in = std::max(fence.last_in, host_.now());
  host_.allgather.contribute(fence_names.at(number), world_.everyone, "",
                             [this, &fence, number](const std::string&) {
                               if (fence.entered < world_.cluster.size())
                                 world_.outcome.left_a_fence_early = true;
                               fence.last_out = std::max(fence.last_out, host_.now());
                               work_then([this, number] { enter_fence(number + 1); });
                             });
}

void Daemon::fail_a_rank() {
  is_doomed_ = true;
  if (ranks_ != Ranks::running) return;
  report(wire::RankFailed{the_job, first_rank(), wire::Cause::exited, 3});
  finish({});
}

void Daemon::on_terminate() {
  merger_.hurry(the_job);
  if (suffers(Fault::rank_outlasts_sigkill)) return;
  work_then([this] { finish({first_rank()}); });
}

void Daemon::succeed() {
  ++world_.outcome.hosts_that_succeeded;
  finish({});
}

void Daemon::finish(std::vector<Rank> interrupted) {
  ranks_ = Ranks::gone;
  report(wire::HostFinished{the_job, std::move(interrupted)});
}

bool Daemon::suffers(Fault fault) const {
  return world_.scenario.fault == fault && world_.scenario.victim == host_.self();
}

}  // namespace bugle::simulation
