#include "launcher/launch.hpp"

#include <unistd.h>

#include <csignal>

#include "launcher/dvm/connection.hpp"
#include "launcher/head/own_daemons.hpp"
#include "launcher/plan_report.hpp"
#include "launcher/rmaps/drawing.hpp"
#include "runtime/mca/parameter.hpp"
#include "runtime/os/shortage.hpp"
#include "runtime/overloaded.hpp"

namespace bugle::launcher {
namespace {

using namespace std::chrono_literals;

const mca::Parameter<std::uint32_t> grace_period{
    "job_grace_period", 30, "Seconds that ranks have to end after bugle is sent a signal.",
    mca::Range{0, 86400}};

template <class Message>
concept ForLifecycle = requires(Lifecycle& lifecycle, Message message) {
  lifecycle.on(DaemonId{}, message);
};

}  // namespace

Launch::Launch(const options::Request& request, const os::Origin& origin, Timeline timeline,
               const direct::Step* step)
    : request_(request),
      origin_(origin),
      timeline_(std::move(timeline)),
      first_job_(request, origin, step,
                 {std::bind_front(&Launch::on_planned, this),
                  std::bind_front(&Launch::start_first_job, this)}),
      lifecycle_({}, std::chrono::seconds(grace_period(request.settings)), request.on_death),
      signals_(loop_, origin.heritage,
               {std::bind_front(&Launch::on_ending_signal, this),
                std::bind_front(&Launch::pass_on, this, to_job),
                [this] {
                  if (stuck_report_) stuck_report_->hold_inquest();
                }}),
      output_(loop_, request.output,
              {[this](DaemonId daemon, wire::OutputWritten news) { daemons_->send(daemon, news); },
               [this](int error, const std::string& destination) {
                 perform(lifecycle_.on_output_error(error, destination));
               }}),
      running_([this](DaemonId to, wire::Message order) { daemons_->send(to, std::move(order)); }),
      deadline_(loop_) {
  timeline_.mark("read the options and hosts");
}

void Launch::run(Daemon::Setup setup) {
  try {
    start_daemons(std::move(setup));
    for (const auto& text : request_.notes) note(text);
    watch_for_delays();
    loop_.run();
  } catch (const std::exception& exception) {
    const auto error = os::as_error(exception);
    perform(lifecycle_.on_own_failure(error.status(), error.what()));
  }
  shut_down_ = true;
  stuck_report_.reset();
  if (daemons_) daemons_->shut_down();
  timeline_.mark("clean up");
  conclude();
}

void Launch::start_daemons(Daemon::Setup setup) {
  const OnMessage on_news = std::bind_front(&Launch::on_message, this);
  if (!request_.dvm_file.empty()) {
    daemons_ = std::make_unique<dvm::Connection>(loop_, request_.dvm_file, on_news);
    return;
  }
  const auto& planner = first_job_.planner();
  auto own = std::make_unique<head::OwnDaemons>(
      loop_, origin_, planner.allocation(),
      head::Head::Setup{std::move(setup), request_.settings, planner.programs(),
                        planner.asks_hosts()},
      on_news);
  auto& started = *own;
  daemons_ = std::move(own);
  lifecycle_.know_hosts(daemons_->roll_call().daemon_names());
  started.start();
  timeline_.mark("load the topology here");
}

void Launch::watch_for_delays() {
  const auto on_timeout = [this](const std::string& findings) {
    perform(lifecycle_.on_timeout(*request_.timeout, findings));
  };
  stuck_report_.emplace(
      loop_, StuckReport::Subject{request_, *daemons_, first_job_, running_, lifecycle_},
      StuckReport::Events{std::bind_front(&streams::Output::say, &output_), on_timeout});
}

void Launch::on_message(DaemonId source, wire::Message message) {
  if (spawns_ ? spawns_->take(source, message) : first_job_.take(*daemons_, source, message))
    return;
  const auto& host = daemons_->roll_call().name_of(source);
  if (std::holds_alternative<wire::RankJoined>(message)) timeline_.mark("reach MPI_Init", host);
  const Overloaded handler{[&](wire::Welcome&) { on_hosts_known(); },
                           [&](wire::Hello&) { on_hello(source); },
                           [&](wire::Lost& lost) { on_lost(lost); },
                           [&](wire::Output& output) { output_.write(source, std::move(output)); },
                           [&](wire::InputTaken& taken) { input_->on_taken(source, taken); },
                           [&](wire::Help& help) { output_.show(help); },
                           [&](wire::RanksExited&) { signals_.leave_keys_to_rank(false); },
                           [&](wire::HostStarted&) { timeline_.mark("start the ranks", host); },
                           [&](wire::HostFinished& finished) { on_finished(source, finished); },
                           [&](wire::HostState& state) {
                             if (stuck_report_) stuck_report_->on(source, std::move(state));
                           },
                           [&](wire::Note& it) {
                             note(it.job == 0 ? it.text : fmt::format("on {}, {}", host, it.text));
                           },
                           [&](wire::DaemonSignalled& news) { on_daemon_signal(news); },
                           [&]<class Other>(Other& other) {
                             if constexpr (ForLifecycle<Other>)
                               perform(lifecycle_.on(source, other));
                           }};
  std::visit(handler, message);
}

void Launch::on_hello(DaemonId daemon) {
  if (!first_job_.awaits_hosts()) return on_hosts_known();  // one that a spawn has asked for
  timeline_.mark("hear from the daemons", daemons_->roll_call().name_of(daemon));
  first_job_.on_hosts_known(*daemons_);
}

void Launch::on_hosts_known() {
  lifecycle_.know_hosts(daemons_->roll_call().daemon_names());
  first_job_.on_hosts_known(*daemons_);
}

void Launch::on_lost(const wire::Lost& lost) {
  if (!depends_on(lost.daemon)) return;
  if (!request_.dry_run) return perform(lifecycle_.on(lost.daemon, lost));
  if (first_job_.gave_up_on_hosts()) return;
  note(fmt::format("host {}: {}; the plan takes hosts that did not answer to be like this one",
                   daemons_->roll_call().name_of(lost.daemon), lost.reason));
  first_job_.give_up_on_hosts(*daemons_);
}

bool Launch::depends_on(DaemonId daemon) const {
  if (!request_.dvm_file.empty()) return first_job_.needs(daemon) || running_.uses(daemon);
  // A daemon that a spawn asked for, and that never came, was that spawn's concern.
  return !spawns_ || daemons_->roll_call().has_heard(daemon);
}

void Launch::on_planned(const Plan& plan) {
  timeline_.mark("place the ranks");
  for (const auto& text : plan.notes) note(text);
  if (request_.dry_run) {
    const auto components =
        components_of(plan, request_, origin_.environment, daemons_->roll_call());
    output_.print(wire::Stream::out,
                  request_.json ? plan_as_json(plan, components) : plan_as_text(plan, components));
    loop_.stop();
  } else if (request_.display_map || request_.report_bindings) {
    output_.print(request_.display_map ? wire::Stream::out : wire::Stream::err,
                  rmaps::draw(plan.problem, plan.mapped.placement));
  }
}

void Launch::start_first_job(Job job) {
  ranks_are_tasks_ = job.input == InputMode::tasks;
  signals_.leave_keys_to_rank(shares_terminal(job.input) && size_of(job) == 1);
  if (shares_terminal(job.input)) terminal_.emplace();
  spawns_.emplace(request_, origin_, *daemons_,
                  Spawns::Events{std::bind_front(&Launch::start, this),
                                 std::bind_front(&streams::Output::say, &output_)});
  start(std::move(job), std::nullopt);
}

void Launch::start(Job job, std::optional<Rank> awaited_by) {
  output_.prepare_for(job);
  running_.add(job);
  lifecycle_.on_launch(running_.hosts().at(job.id), size_of(job));
  if (job.parent) lifecycle_.on_spawn(job.id, awaited_by);
  spawns_->remember(job);
  if (const auto targets = streams::relay_targets(job); !targets.empty()) {
    input_.emplace(loop_, targets, [this, id = job.id](DaemonId daemon, const std::string& bytes) {
      daemons_->send(daemon, wire::Input{id, bytes});
    });
  }
  daemons_->send(to_job, wire::Launch{std::move(job)});
}

void Launch::on_finished(DaemonId daemon, const wire::HostFinished& finished) {
  timeline_.mark("run the ranks", daemons_->roll_call().name_of(daemon));
  perform(lifecycle_.on(daemon, finished));
  if (!running_.finish(daemon, finished)) return;
  lifecycle_.forget(finished.job);
  output_.forget(finished.job);
  spawns_->forget(finished.job);
}

void Launch::on_ending_signal(int signal) {
  perform(lifecycle_.on_signal(signal, for_ranks(signal)));
  if (shut_down_) ::_exit(lifecycle_.status());
}

void Launch::on_daemon_signal(const wire::DaemonSignalled& news) {
  if ((mask_of({news.signal}) & os::ranks_signals) != 0)
    return pass_on(root_daemon, news.signal, false);
  if (news.by_scheduler) schedulers_signal_ = news.signal;
  perform(lifecycle_.on_daemon_signal(news.daemon, news.signal, for_ranks(news.signal)));
}

void Launch::pass_on(DaemonId to, int signal, bool from_terminal) {
  if (!ranks_are_tasks_) running_.tell(wire::SignalRanks{0, signal, from_terminal}, to);
}

int Launch::for_ranks(int signal) const {
  // Slurm has signalled every process of its step, so the ranks need only be awake.
  if (ranks_are_tasks_) return SIGCONT;
  // A script's background job ignores SIGINT, and so do its ranks.
  return (origin_.heritage.ignored_signals & mask_of({signal})) != 0 ? SIGTERM : signal;
}

void Launch::perform(const Actions& actions) {
  const Overloaded performer{
      [&](const action::Say& say) { output_.say(say.text); },
      [&](const action::Terminate& how) { terminate(how); },
      [&](const action::Announce& death) {
        running_.tell(wire::RankGone{0, death.job, {running_.name_of(death.job), death.rank}});
      },
      [&](const action::SetDeadline& deadline) {
        deadline_.start_on_own_time(deadline.delay, [this] { perform(lifecycle_.on_deadline()); });
      },
      [&](const action::Finish&) {
        first_job_.close();
        loop_.stop();
      }};
  for (const auto& action : actions) std::visit(performer, action);
}

void Launch::terminate(const action::Terminate& how) {
  spawns_->close();
  running_.tell(wire::Terminate{.signal = how.signal,
                                .grace_ms = static_cast<std::uint32_t>(how.grace.count()),
                                .from_terminal = signals_.came_from_terminal(how.signal),
                                .from_scheduler = how.signal == schedulers_signal_});
}

void Launch::note(const std::string& text) {
  if (!request_.quiet) output_.say(text);
}

void Launch::conclude() {
  if (request_.timing) {
    for (const auto& line : timeline_.lines()) output_.say(line);
  }
  if (terminal_ && lifecycle_.ending()) terminal_->restore();
  // Twice, since a failure to write has its own message.
  output_.flush([this] { output_.flush([this] { loop_.stop(); }); });
  if (lifecycle_.impatient()) deadline_.start(5s, [this] { loop_.stop(); });
  loop_.run();
  // A shell's loop stops at Ctrl-C only if its command died of it.
  if (signals_.was_interrupted() && lifecycle_.status() == status::by_signal(SIGINT))
    os::die_of(SIGINT);
  ::_exit(lifecycle_.status());
}

}  // namespace bugle::launcher
