#include "daemon/daemon.hpp"

#include <csignal>

#include "runtime/os/processes.hpp"
#include "runtime/overloaded.hpp"
#include "runtime/wire/codec.hpp"

namespace bugle {
namespace {

// A link usually breaks because a daemon died, and then that daemon's starter knows more.
constexpr std::chrono::milliseconds wait_for_better_news{700};
constexpr std::chrono::seconds wait_for_dismissal{10};

template <class Message>
concept ForLocalJob = requires(ranks::LocalJob& job, Message message) {
  job.on(DaemonId{}, message);
};

}  // namespace

Daemon::Daemon(os::Loop& loop, const os::Origin& origin, Setup setup, wire::Boot boot,
               Launcher launcher)
    : loop_(loop),
      origin_(origin),
      key_(setup.key),
      boot_(std::move(boot)),
      launcher_(std::move(launcher)),
      port_(std::move(setup.port)),
      starter_(boot_.hosts.size() > 1 && !port_
                   ? plm::choose(boot_.settings, origin.environment).module
                   : nullptr),
      router_(
          {boot_.settings, {0, boot_.daemon_count, {}}},
          {setup.self, setup.starter, static_cast<std::uint32_t>(boot_.hosts.size() - 1),
           plm::fan_out(starter_.get(), boot_.settings)},
          mesh_,
          [this](DaemonId source, wire::Message message) { receive(source, std::move(message)); }),
      mesh_(loop, key_, boot_.settings, router_, [this](DaemonId peer) { on_link_broken(peer); }),
      allgather_(router_),
      merger_(
          router_,
          [this](auto delay) { merger_alarm_.start(delay, [this] { merger_.on_alarm(); }); },
          launcher_),
      merger_alarm_(loop),
      branches_({loop, origin, router_, mesh_, boot_, key_,
                 [this](wire::Message news) { pass_up(std::move(news)); }}),
      child_exits_(loop, mask_of({SIGCHLD}),
                   [this](os::Signal) {
                     os::reap_children([this](pid_t pid, int wait_status) {
                       branches_.on_child_exit(pid, wait_status);
                     });
                   }),
      keeper_(loop, ranks::Session::create(boot_.settings, origin.environment),
              std::move(setup.tasks),
              [this] {
                for (auto& [id, job] : jobs_) {
                  if (job) job->finish_if_done();
                }
              }),
      broken_link_(loop) {}

// The slow things that run elsewhere go first, and the rest is done while they do.
void Daemon::start(overlay::Link* uplink) {
  if (boot_.daemon_count > 1) mesh_.listen(port_ ? std::move(*port_) : overlay::open_port());
  if (uplink != nullptr) {
    mesh_.add_boot_link(router_.boot_tree().starter(), *uplink);
    mesh_.learn(router_.boot_tree().starter(), boot_.starter);
  }
  branches_.start(starter_.get(), keeper_.session().folder);
  surveyor_.emplace(loop_, boot_.programs, boot_.settings, origin_, [this] { say_hello(); });
  const auto& hardware = surveyor_->survey().hardware;
  hwloc_ = os::Hwloc::of_this_host(hardware.fabric || hardware.accelerator);
  pmix_.emplace(loop_, *hwloc_, boot_.hosts.front().name, keeper_.session().folder);
}

void Daemon::shut_down() {
  shut_down_ = true;
  surveyor_.reset();
  branches_.dismiss();
  for (auto& [id, job] : jobs_) {
    if (job) job->abandon();
  }
  keeper_.clean_up();
  branches_.await_exits();
}

void Daemon::on_signal(int signal, bool by_scheduler) {
  pass_up(wire::DaemonSignalled{router_.self(), signal, by_scheduler});
}

void Daemon::give_up(const std::string& reason) { pass_up(wire::Lost{router_.self(), reason}); }

void Daemon::say_hello() {
  if (shut_down_) return;
  auto topology = hwloc_->summary();
  if (origin_.environment.contains("SLURMD_NODENAME")) {
    std::erase_if(topology.granted_gpus.emplace(origin_.environment),
                  [](const auto& entry) { return !entry.first.ends_with("_VISIBLE_DEVICES"); });
  }
  wire::Hello hello{router_.self(), mesh_.contact(), surveyor_->survey(), wire::digest(topology),
                    std::move(topology)};
  merger_.add({0, {{router_.self(), std::move(hello)}}});
}

void Daemon::on_reports(wire::Reports reports) {
  for (const auto& [source, news] : reports.reports) {
    if (std::holds_alternative<wire::Hello>(news)) branches_.on_hello(source);
  }
  merger_.add(std::move(reports));
}

void Daemon::pass_up(wire::Message message) {
  if (launcher_) return launcher_(router_.self(), std::move(message));
  router_.tell_on_boot_link(router_.boot_tree().starter(), message);
}

void Daemon::on_link_broken(DaemonId neighbour) {
  if (broken_link_.running()) return;
  broken_link_.start(wait_for_better_news, [this, neighbour] {
    pass_up(wire::Lost{neighbour, "its link to " + boot_.hosts.front().name + " broke"});
    if (launcher_) return;
    broken_link_.start(wait_for_dismissal, [] { throw runtime_failure("cut off from the job"); });
  });
}

// The router is in the middle of its work, so all waits its turn but the addresses that it needs.
void Daemon::receive(DaemonId source, wire::Message message) {
  if (const auto* roster = std::get_if<wire::Roster>(&message)) {
    for (DaemonId daemon = 0; daemon < roster->contacts.size(); ++daemon) {
      mesh_.learn(daemon, roster->contacts[daemon]);
    }
    return;
  }
  loop_.post([this, source, message = std::move(message)]() mutable {
    if (!shut_down_) dispatch(source, std::move(message));
  });
}

void Daemon::dispatch(DaemonId source, wire::Message message) {
  std::visit(
      Overloaded{[&](wire::Reports& reports) { on_reports(std::move(reports)); },
                 [&](wire::Terminate& order) {
                   merger_.hurry(order.job);
                   give_to_job(source, order);
                 },
                 [&](wire::Launch& launch) { on_launch(std::move(launch.job)); },
                 [&](wire::Gather& gather) { allgather_.on_gather(source, gather); },
                 [&](wire::Gathered& gathered) { allgather_.on_gathered(std::move(gathered)); },
                 [&](wire::Lost& lost) { pass_up(std::move(lost)); },
                 [&](wire::DaemonSignalled& news) { pass_up(news); },
                 [&]<class Other>(Other& other) {
                   if constexpr (ForLocalJob<Other>) {
                     give_to_job(source, std::move(other));
                   } else if (launcher_) {
                     launcher_(source, std::move(other));
                   }
                 }},
      message);
}

// Another daemon's request can outrun the launch, which takes a different route.
template <class JobMessage>
void Daemon::give_to_job(DaemonId source, JobMessage message) {
  const JobId id = message.job;
  const auto job = jobs_.find(id);
  if (job == jobs_.end()) {
    before_launch_[id].emplace_back(source, std::move(message));
  } else if (job->second) {
    job->second->on(source, message);
  }
}

void Daemon::on_launch(Job job) {
  const auto id = job.id;
  auto& local = jobs_[id];
  merger_.expect(id, overlay::participants_of(job));
  if (auto share = Share::of(std::move(job), router_.self())) {
    const ranks::Services services{{loop_, router_, allgather_, *pmix_, *hwloc_},
                                   keeper_,
                                   origin_.environment,
                                   surveyor_->survey()};
    local = std::make_unique<ranks::LocalJob>(services, std::move(*share));
  }
  if (auto early = before_launch_.extract(id)) {
    for (auto& [source, message] : early.mapped()) dispatch(source, std::move(message));
  }
}

}  // namespace bugle
