#include "launcher/launch.hpp"

#include <unistd.h>

#include <algorithm>
#include <csignal>

#include "launcher/dvm/connection.hpp"
#include "launcher/head/own_daemons.hpp"
#include "launcher/plan_report.hpp"
#include "launcher/rmaps/drawing.hpp"
#include "runtime/mca/parameter.hpp"
#include "runtime/os/shortage.hpp"
#include "runtime/overloaded.hpp"
#include "runtime/text/words.hpp"

namespace bugle::launcher {
namespace {

using namespace std::chrono_literals;

const mca::Parameter<std::uint32_t> grace_period{
    "job_grace_period", 30, "Seconds that ranks have to end after bugle is sent a signal.",
    mca::Range{0, 86400}};

constexpr auto time_to_examine = 2s;
constexpr auto time_to_trace = 120s;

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
      planner_(request.dvm_file.empty()
                   ? std::make_optional<Planner>(request, origin, Planner::Ground{step})
                   : std::nullopt),
      lifecycle_({}, std::chrono::seconds(grace_period(request.settings)), request.on_death),
      signals_(loop_, origin.heritage,
               {std::bind_front(&Launch::on_ending_signal, this),
                std::bind_front(&Launch::pass_on, this, to_job), [this] { hold_inquest(); }}),
      output_(loop_, request.output,
              {[this](DaemonId daemon, wire::OutputWritten news) { daemons_->send(daemon, news); },
               [this](int error, const std::string& destination) {
                 perform(lifecycle_.on_output_error(error, destination));
               }}),
      progress_(loop_),
      timeout_(loop_),
      inquest_deadline_(loop_),
      deadline_(loop_) {
  timeline_.mark("read the options and hosts");
}

void Launch::run(Daemon::Setup setup) {
  try {
    start_daemons(std::move(setup));
    loop_.run();
  } catch (const std::exception& exception) {
    const auto error = os::as_error(exception);
    perform(lifecycle_.on_own_failure(error.status(), error.what()));
  }
  shut_down_ = true;
  if (daemons_) daemons_->shut_down();
  timeline_.mark("clean up");
  if (request_.timing) {
    for (const auto& line : timeline_.lines()) output_.say(line);
  }
  if (terminal_ && lifecycle_.ending()) terminal_->restore();
  flush_output();
  // A shell's loop stops at Ctrl-C only if its command died of it.
  if (signals_.was_interrupted() && lifecycle_.status() == status::by_signal(SIGINT))
    os::die_of(SIGINT);
  ::_exit(lifecycle_.status());
}

void Launch::start_daemons(Daemon::Setup setup) {
  const OnMessage on_news = std::bind_front(&Launch::on_message, this);
  if (planner_) {
    auto own = std::make_unique<head::OwnDaemons>(
        loop_, origin_, planner_->allocation(),
        head::Head::Setup{std::move(setup), request_.settings, planner_->programs(),
                          planner_->asks_hosts()},
        on_news);
    auto& started = *own;
    daemons_ = std::move(own);
    lifecycle_.know_hosts(daemons_->roll_call().daemon_names());
    started.start();
    timeline_.mark("load the topology and PMIx here");
  } else {
    daemons_ = std::make_unique<dvm::Connection>(loop_, request_.dvm_file, on_news);
  }
  for (const auto& text : request_.notes) note(text);
  if (request_.timeout) {
    timeout_.start(*request_.timeout, [this] {
      is_overdue_ = true;
      if (!lifecycle_.ending()) hold_inquest();
    });
  }
  if (::isatty(STDERR_FILENO) == 1) progress_.start(2s, [this] { show_progress(); });
}

void Launch::on_message(DaemonId source, wire::Message message) {
  if (spawns_ && spawns_->take(source, message)) return;
  if (!admission_ || lifecycle_.ending() || !admission_->take(source, message)) {
    return dispatch(source, message);
  }
  if (admission_->is_ready()) return start_first_job();
  if (admission_->is_outdated()) plan_again();
}

void Launch::plan_again() try {
  admission_.reset();
  planner_.reset();
  awaits_hosts_ = true;
  on_hosts_known();
} catch (const Error& error) {
  throw runtime_failure("a host was lost while the job waited, and now {}", error.what());
}

bool Launch::depends_on(DaemonId daemon) const {
  // A daemon that a spawn asked for, and that never came, was that spawn's concern.
  if (request_.dvm_file.empty()) return !spawns_ || daemons_->roll_call().has_heard(daemon);
  return (admission_ && admission_->needs(daemon)) ||
         std::ranges::any_of(running_,
                             [&](const auto& job) { return job.second.contains(daemon); });
}

void Launch::dispatch(DaemonId source, wire::Message& message) {
  const auto& host = daemons_->roll_call().name_of(source);
  if (std::holds_alternative<wire::RankJoined>(message)) timeline_.mark("reach MPI_Init", host);
  std::visit(
      Overloaded{[&](wire::Welcome&) { on_hosts_known(); }, [&](wire::Hello&) { on_hello(source); },
                 [&](wire::Lost& lost) { on_lost(lost); },
                 [&](wire::Output& output) { output_.write(source, std::move(output)); },
                 [&](wire::InputTaken& taken) { input_->on_taken(source, taken); },
                 [&](wire::Help& help) { output_.show(help); },
                 [&](wire::RanksExited&) { signals_.leave_keys_to_rank(false); },
                 [&](wire::HostStarted&) { timeline_.mark("start the ranks", host); },
                 [&](wire::HostFinished& finished) { on_finished(source, finished); },
                 [&](wire::HostState& state) {
                   if (inquest_) inquest_->on(source, std::move(state));
                   if (inquest_ && inquest_->is_complete()) close_inquest();
                 },
                 [&](wire::Note& remark) {
                   note(remark.job == 0 ? remark.text
                                        : fmt::format("on {}, {}", host, remark.text));
                 },
                 [&](wire::DaemonSignalled& news) { on_daemon_signal(news); },
                 [&]<class Other>(Other& other) {
                   if constexpr (ForLifecycle<Other>) perform(lifecycle_.on(source, other));
                 }},
      message);
}

void Launch::on_hello(DaemonId daemon) {
  const auto& roll_call = daemons_->roll_call();
  if (!awaits_hosts_) return lifecycle_.know_hosts(roll_call.daemon_names());
  timeline_.mark("hear from the daemons", roll_call.name_of(daemon));
  on_hosts_known();
}

// A dry run is still of use where a host cannot be reached.
void Launch::on_lost(const wire::Lost& lost) {
  const auto& roll_call = daemons_->roll_call();
  if (!depends_on(lost.daemon)) return;
  if (!request_.dry_run) return perform(lifecycle_.on(lost.daemon, lost));
  if (std::exchange(gave_up_on_hosts_, true)) return;
  note(fmt::format("host {}: {}; the plan takes hosts that did not answer to be like this one",
                   roll_call.name_of(lost.daemon), lost.reason));
  on_hosts_known();
}

void Launch::on_hosts_known() {
  const auto& roll_call = daemons_->roll_call();
  if (!planner_) {
    lifecycle_.know_hosts(roll_call.daemon_names());
    planner_.emplace(request_, origin_, Planner::Ground{.pool = &roll_call});
  }
  const bool is_enough = gave_up_on_hosts_ || !planner_->asks_hosts();
  if (!roll_call.has_heard(root_daemon) || !(roll_call.is_complete() || is_enough)) return;
  if (!std::exchange(awaits_hosts_, false) || lifecycle_.ending()) return;
  if (!request_.dry_run) {
    const auto kind =
        request_.dvm_file.empty() ? Admission::Kind::founding : Admission::Kind::queued;
    admission_.emplace(*planner_, *daemons_, kind, 0);
    return;
  }
  auto plan = planner_->place(roll_call);
  planner_->equip(plan, roll_call, {});
  show_plan(plan);
  loop_.stop();
}

void Launch::show_plan(const Plan& plan) {
  timeline_.mark("place the ranks");
  for (const auto& text : plan.notes) note(text);
  if (request_.dry_run) {
    const auto components =
        components_of(plan, request_, origin_.environment, daemons_->roll_call());
    output_.print(wire::Stream::out,
                  request_.json ? plan_as_json(plan, components) : plan_as_text(plan, components));
  } else if (request_.display_map || request_.report_bindings) {
    output_.print(request_.display_map ? wire::Stream::out : wire::Stream::err,
                  rmaps::draw(plan.problem, plan.mapped.placement));
  }
}

void Launch::start_first_job() {
  show_plan(admission_->plan());
  auto job = admission_->take_job();
  admission_.reset();
  input_mode_ = job.input;
  signals_.leave_keys_to_rank(shares_terminal(job.input) &&
                              job.app_sizes == std::vector<std::uint32_t>{1});
  if (shares_terminal(job.input)) terminal_.emplace();
  spawns_.emplace(request_, origin_, *daemons_,
                  Spawns::Events{std::bind_front(&Launch::start, this),
                                 std::bind_front(&streams::Output::say, &output_)});
  start(std::move(job), std::nullopt);
}

void Launch::start(Job job, std::optional<Rank> awaited_by) {
  output_.prepare_for(job);
  auto& daemons = running_[job.id];
  for (const auto& host : job.hosts) daemons.insert(host.daemon);
  job_names_[job.id] = job.name;
  lifecycle_.on_launch(daemons, size_of(job));
  if (job.parent) lifecycle_.on_spawn(job.id, awaited_by);
  spawns_->remember(job);
  relay_input(job);
  daemons_->send(to_job, wire::Launch{std::move(job)});
}

void Launch::relay_input(const Job& job) {
  std::vector<DaemonId> targets;
  if (is_relayed_to_one(job.input)) {
    targets.push_back(job.hosts[expand(job.map)[job.input_rank]].daemon);
  } else if (job.input == InputMode::relayed_to_all) {
    for (const auto& host : job.hosts) targets.push_back(host.daemon);
  }
  if (targets.empty()) return;
  input_.emplace(loop_, targets, [this, id = job.id](DaemonId daemon, const std::string& bytes) {
    daemons_->send(daemon, wire::Input{id, bytes});
  });
}

void Launch::on_finished(DaemonId daemon, const wire::HostFinished& finished) {
  const auto job = finished.job;
  timeline_.mark("run the ranks", daemons_->roll_call().name_of(daemon));
  perform(lifecycle_.on(daemon, finished));
  running_.at(job).erase(daemon);
  if (!running_.at(job).empty()) return;
  running_.erase(job);
  job_names_.erase(job);
  lifecycle_.forget(job);
  output_.forget(job);
  spawns_->forget(job);
}

// Empty once the job has started.
std::string Launch::what_it_awaits() const {
  if (spawns_) return "";
  if (!planner_) return "the standing daemons";
  if (awaits_hosts_) return text::list_some(daemons_->roll_call().missing());
  return admission_ && admission_->awaits_slots() ? "free slots" : "the hosts to find the program";
}

void Launch::show_progress() {
  if (spawns_ || shut_down_) return;
  note("waiting for " + what_it_awaits());
  progress_.start(10s, [this] { show_progress(); });
}

void Launch::hold_inquest() {
  if (inquest_ || shut_down_) return;
  inquest_.emplace(spawns_ ? daemons_->roll_call().daemon_names() : std::vector<std::string>{},
                   running_);
  if (inquest_->is_complete()) return close_inquest();
  for (const auto& [job, daemons] : running_) {
    daemons_->send(to_job, wire::StateWanted{job, request_.stack_traces});
  }
  inquest_deadline_.start(request_.stack_traces ? time_to_trace : time_to_examine,
                          [this] { close_inquest(); });
}

void Launch::close_inquest() {
  inquest_deadline_.cancel();
  const auto inquest = std::exchange(inquest_, std::nullopt).value();
  const auto findings = spawns_ ? inquest.findings() : "; waiting for " + what_it_awaits();
  if (is_overdue_ && !lifecycle_.ending())
    return perform(lifecycle_.on_timeout(*request_.timeout, findings));
  const auto running = inquest.running();
  output_.say((running.empty() ? "no rank is running" : "ranks running: " + running) + findings);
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
  if (input_mode_ == InputMode::tasks) return;
  for (const auto& [job, daemons] : running_) {
    daemons_->send(to, wire::SignalRanks{job, signal, from_terminal});
  }
}

int Launch::for_ranks(int signal) const {
  // Slurm has signalled every process of its step, so the ranks need only be awake.
  if (input_mode_ == InputMode::tasks) return SIGCONT;
  // A script's background job ignores SIGINT, and so do its ranks.
  return (origin_.heritage.ignored_signals & mask_of({signal})) != 0 ? SIGTERM : signal;
}

void Launch::perform(const Actions& actions) {
  const Overloaded performer{
      [&](const action::Say& say) { output_.say(say.text); },
      [&](const action::Terminate& how) {
        spawns_->close();
        for (const auto& [job, daemons] : running_) {
          daemons_->send(to_job, wire::Terminate{job, how.signal,
                                                 static_cast<std::uint32_t>(how.grace.count()),
                                                 signals_.came_from_terminal(how.signal),
                                                 how.signal == schedulers_signal_});
        }
      },
      [&](const action::Announce& death) {
        for (const auto& [job, daemons] : running_) {
          daemons_->send(to_job,
                         wire::RankGone{job, death.job, {job_names_.at(death.job), death.rank}});
        }
      },
      [&](const action::SetDeadline& deadline) {
        deadline_.start_on_own_time(deadline.delay, [this] { perform(lifecycle_.on_deadline()); });
      },
      [&](const action::Finish&) { loop_.stop(); }};
  for (const auto& action : actions) std::visit(performer, action);
}

void Launch::note(const std::string& text) {
  if (!request_.quiet) output_.say(text);
}

// Twice, since a failure to write has its own message.
void Launch::flush_output() {
  inquest_deadline_.cancel();
  output_.flush([this] { output_.flush([this] { loop_.stop(); }); });
  if (lifecycle_.impatient()) deadline_.start(5s, [this] { loop_.stop(); });
  loop_.run();
}

}  // namespace bugle::launcher
