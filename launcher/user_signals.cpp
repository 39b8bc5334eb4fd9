#include "launcher/user_signals.hpp"

#include "runtime/os/processes.hpp"

namespace bugle::launcher {
namespace {

constexpr SignalMask passed_signals = os::ranks_signals | mask_of({SIGTSTP, SIGCONT});

// Under nohup a hang-up stays ignored.
SignalMask signals_to_catch(const Heritage& heritage) {
  return (mask_of({SIGINT, SIGTERM, SIGHUP, SIGQUIT}) | passed_signals) &
         ~(heritage.ignored_signals & mask_of({SIGHUP}));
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

}  // namespace

UserSignals::UserSignals(os::Loop& loop, const Heritage& heritage, Events events)
    : loop_(loop),
      events_(std::move(events)),
      signals_(loop, signals_to_catch(heritage), std::bind_front(&UserSignals::on_signal, this)),
      echo_(loop) {}

bool UserSignals::came_from_terminal(int signal) const {
  return signal == last_.number && is_from_keyboard(last_);
}

void UserSignals::on_signal(os::Signal signal) {
  if ((mask_of({signal.number}) & passed_signals) != 0) {
    events_.pass_on(signal.number, is_from_keyboard(signal));
    if (signal.number == SIGTSTP) loop_.post([] { ::raise(SIGSTOP); });
    return;
  }
  if (!rank_owns_keys_ || !is_from_keyboard(signal)) {
    signal.number == SIGQUIT ? events_.report() : on_ending_signal(signal);
  }
  if (is_from_keyboard(signal) && signal.number == SIGINT) was_interrupted_ = true;
}

void UserSignals::on_ending_signal(os::Signal signal) {
  if (echo_.running() && is_echo(signal, last_)) return;
  last_ = signal;
  echo_.start(std::chrono::milliseconds(250), [] {});
  events_.end(signal.number);
}

}  // namespace bugle::launcher
