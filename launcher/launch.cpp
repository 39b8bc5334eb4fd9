#include "launcher/launch.hpp"

#include <unistd.h>

#include <csignal>

#include "launcher/plan_report.hpp"
#include "launcher/rmaps/drawing.hpp"
#include "runtime/mca/parameter.hpp"
#include "runtime/os/processes.hpp"
#include "runtime/overloaded.hpp"

namespace bugle::launcher {
namespace {

using namespace std::chrono_literals;

const mca::Parameter<std::uint32_t> grace_period{
    "job_grace_period", 30, "Seconds that ranks have to end after bugle is sent a signal.",
    mca::Range{0, 86400}};

constexpr SignalMask ending_signals = mask_of({SIGINT, SIGTERM, SIGHUP, SIGQUIT});
constexpr SignalMask passed_signals = os::ranks_signals | mask_of({SIGTSTP, SIGCONT});

// Under nohup a hang-up stays ignored.
SignalMask signals_to_catch(const Heritage& heritage) {
  return (ending_signals | passed_signals) & ~(heritage.ignored_signals & mask_of({SIGHUP}));
}

bool is_from_keyboard(os::Signal signal) {
  return signal.sender == 0 &&
         (mask_of({signal.number}) & mask_of({SIGINT, SIGQUIT, SIGTSTP})) != 0;
}

// One request often arrives twice: a wrapper passes on what its whole group was sent, and
// timeout(1) signals its child and then its group.
bool is_echo(os::Signal signal, os::Signal previous) {
  if (signal.number != previous.number) return false;
  const auto sender = os::read_process(signal.sender);
  return signal.sender != previous.sender || (sender && sender->name == "timeout");
}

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
      planner_(request, origin, step),
      roll_call_(planner_.allocation()),
      lifecycle_(roll_call_.daemon_names(), std::chrono::seconds(grace_period(request.settings))),
      signals_(loop_, signals_to_catch(origin.heritage),
               [this](auto signal) { on_signal(signal); }),
      output_(loop_, request.output,
              {[this](DaemonId daemon, std::uint64_t bytes) {
                 if (!shut_down_) daemon_->router().send(daemon, wire::OutputWritten{*job_, bytes});
               },
               [this](int error, const std::string& destination) {
                 perform(lifecycle_.on_output_error(error, destination));
               }}),
      signal_echo_(loop_),
      progress_(loop_),
      timeout_(loop_),
      deadline_(loop_) {
  timeline_.mark("read the options and hosts");
}

void Launch::run(Daemon::Setup setup) {
  try {
    start_daemons(std::move(setup));
    loop_.run();
  } catch (const Error& error) {
    perform(lifecycle_.on_own_failure(error.status(), error.what()));
  } catch (const std::exception& error) {
    perform(lifecycle_.on_own_failure(status::runtime_failure, error.what()));
  }
  shut_down_ = true;
  if (daemon_) daemon_->shut_down();
  timeline_.mark("clean up");
  if (request_.timing) {
    for (const auto& line : timeline_.lines()) output_.say(line);
  }
  if (terminal_ && lifecycle_.ending()) terminal_->restore();
  flush_output();
  // A shell's loop stops at Ctrl-C only if its command died of it.
  if (was_interrupted_ && lifecycle_.status() == status::by_signal(SIGINT)) os::die_of(SIGINT);
  ::_exit(lifecycle_.status());
}

void Launch::start_daemons(Daemon::Setup setup) {
  auto hosts = roll_call_.daemon_hosts();
  if (!planner_.asks_hosts()) hosts.resize(1);
  const auto count = static_cast<std::uint32_t>(hosts.size());
  daemon_.emplace(
      loop_, origin_, std::move(setup),
      wire::Boot{count, std::move(hosts), {}, request_.settings, planner_.programs()},
      [this](DaemonId source, wire::Message message) { on_message(source, std::move(message)); });
  daemon_->start(nullptr);
  timeline_.mark("load the topology and PMIx here");
  for (const auto& text : request_.notes) note(text);
  if (const auto limit = request_.timeout) {
    timeout_.start(*limit, [this, limit] { perform(lifecycle_.on_timeout(*limit)); });
  }
  if (::isatty(STDERR_FILENO) == 1) progress_.start(2s, [this] { show_progress(); });
}

void Launch::show_progress() {
  if (!awaits_hosts_) return;
  note("waiting for " + list_some(roll_call_.missing()));
  progress_.start(10s, [this] { show_progress(); });
}

void Launch::note(const std::string& text) {
  if (!request_.quiet) output_.say(text);
}

void Launch::on_message(DaemonId source, wire::Message message) {
  const auto& host = roll_call_.daemon_hosts().at(source).name;
  if (std::holds_alternative<wire::RankJoined>(message)) timeline_.mark("reach MPI_Init", host);
  if (std::holds_alternative<wire::HostFinished>(message)) timeline_.mark("run the ranks", host);
  std::visit(Overloaded{[&](wire::Hello& hello) { on_hello(std::move(hello)); },
                        [&](wire::Lost& lost) { on_lost(lost); },
                        [&](wire::Output& output) { output_.write(source, std::move(output)); },
                        [&](wire::InputTaken& taken) { input_->on_taken(source, taken); },
                        [&](wire::Help& help) { output_.show(help); },
                        [&](wire::RanksExited&) { rank_owns_keys_ = false; },
                        [&](wire::HostStarted&) { timeline_.mark("start the ranks", host); },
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

void Launch::on_hello(wire::Hello hello) {
  timeline_.mark("hear from the daemons", roll_call_.daemon_hosts().at(hello.daemon).name);
  roll_call_.record(std::move(hello));
  on_hosts_known();
}

// A dry run is still of use where a host cannot be reached.
void Launch::on_lost(const wire::Lost& lost) {
  if (!request_.dry_run) return perform(lifecycle_.on(lost.daemon, lost));
  if (std::exchange(gave_up_on_hosts_, true)) return;
  note(fmt::format("host {}: {}; the plan takes hosts that did not answer to be like this one",
                   roll_call_.daemon_hosts().at(lost.daemon).name, lost.reason));
  on_hosts_known();
}

void Launch::on_hosts_known() {
  const bool is_enough = gave_up_on_hosts_ || !planner_.asks_hosts();
  if (!roll_call_.has_heard(root_daemon) || !(roll_call_.is_complete() || is_enough)) return;
  if (!std::exchange(awaits_hosts_, false) || lifecycle_.ending()) return;
  auto plan = planner_.plan(roll_call_);
  timeline_.mark("place the ranks");
  for (const auto& text : plan.notes) note(text);
  print_plan(plan);
  if (request_.dry_run) return loop_.stop();
  start(planner_.job_for(std::move(plan), roll_call_));
}

void Launch::print_plan(const Plan& plan) {
  if (request_.dry_run) {
    const auto daemons = static_cast<std::uint32_t>(roll_call_.daemon_hosts().size());
    const Components components{
        {"ras", planner_.allocation().component},
        {"rmaps", plan.mapped.component},
        {"plm", daemons > 1 ? plm::choose(request_.settings, origin_.environment).name : "none"},
        {"routed", routed::Routing(request_.settings, {0, daemons, {}}).component()}};
    output_.print(wire::Stream::out,
                  request_.json ? plan_as_json(plan, components) : plan_as_text(plan, components));
  } else if (request_.display_map || request_.report_bindings) {
    output_.print(request_.display_map ? wire::Stream::out : wire::Stream::err,
                  rmaps::draw(plan.problem, plan.mapped.placement));
  }
}

void Launch::start(Job job) {
  output_.prepare_for(job);
  std::set<DaemonId> daemons;
  for (const auto& host : job.hosts) daemons.insert(host.daemon);
  lifecycle_.on_launch(std::move(daemons));
  job_ = job.id;
  input_mode_ = job.input;
  rank_owns_keys_ = shares_terminal(job.input) && job.app_sizes == std::vector<std::uint32_t>{1};
  if (shares_terminal(job.input)) terminal_.emplace();
  relay_input(job);
  daemon_->router().broadcast(roll_call_.roster());
  daemon_->router().broadcast(wire::Launch{std::move(job)});
}

void Launch::relay_input(const Job& job) {
  std::vector<DaemonId> targets;
  if (is_relayed_to_one(job.input)) {
    targets.push_back(job.hosts[expand(job.map)[job.input_rank]].daemon);
  } else if (job.input == InputMode::relayed_to_all) {
    for (const auto& host : job.hosts) targets.push_back(host.daemon);
  }
  if (targets.empty()) return;
  input_.emplace(loop_, targets, [this](DaemonId daemon, const std::string& bytes) {
    if (!shut_down_) daemon_->router().send(daemon, wire::Input{*job_, bytes});
  });
}

void Launch::on_signal(os::Signal signal) {
  if ((mask_of({signal.number}) & ending_signals) != 0) {
    // A lone rank on the terminal gets its keys itself, and may well survive a Ctrl-C.
    if (!rank_owns_keys_ || !is_from_keyboard(signal)) on_ending_signal(signal);
    if (is_from_keyboard(signal) && signal.number == SIGINT) was_interrupted_ = true;
    return;
  }
  if (job_ && !shut_down_ && input_mode_ != InputMode::tasks) {
    daemon_->router().broadcast(wire::SignalRanks{*job_, signal.number, is_from_keyboard(signal)});
  }
  if (signal.number == SIGTSTP) loop_.post([] { ::raise(SIGSTOP); });
}

void Launch::on_ending_signal(os::Signal signal) {
  if (signal_echo_.running() && is_echo(signal, last_signal_)) return;
  last_signal_ = signal;
  signal_echo_.start(250ms, [] {});
  perform(lifecycle_.on_signal(signal.number, for_ranks(signal.number)));
  if (shut_down_) ::_exit(lifecycle_.status());
}

void Launch::on_daemon_signal(const wire::DaemonSignalled& news) {
  if ((mask_of({news.signal}) & os::ranks_signals) == 0) {
    if (news.by_scheduler) schedulers_signal_ = news.signal;
    perform(lifecycle_.on_daemon_signal(news.daemon, news.signal, for_ranks(news.signal)));
  } else if (job_ && input_mode_ != InputMode::tasks) {
    daemon_->router().send(root_daemon, wire::SignalRanks{*job_, news.signal});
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
        daemon_->router().broadcast(
            wire::Terminate{*job_, how.signal, static_cast<std::uint32_t>(how.grace.count()),
                            how.signal == last_signal_.number && is_from_keyboard(last_signal_),
                            how.signal == schedulers_signal_});
      },
      [&](const action::SetDeadline& deadline) {
        deadline_.start(deadline.delay, [this] { perform(lifecycle_.on_deadline()); });
      },
      [&](const action::Finish&) { loop_.stop(); }};
  for (const auto& action : actions) std::visit(performer, action);
}

// Twice, since a failure to write has its own message.
void Launch::flush_output() {
  output_.flush([this] { output_.flush([this] { loop_.stop(); }); });
  if (lifecycle_.impatient()) deadline_.start(5s, [this] { loop_.stop(); });
  loop_.run();
}

}  // namespace bugle::launcher
