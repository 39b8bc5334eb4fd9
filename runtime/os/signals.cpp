#include "runtime/os/signals.hpp"

#include <sys/signalfd.h>
#include <unistd.h>

#include <bit>
#include <csignal>

namespace bugle::os {

Descriptor divert_signals(SignalMask signals) {
  sigset_t set;
  ::sigemptyset(&set);
  for (; signals != 0; signals &= signals - 1) ::sigaddset(&set, std::countr_zero(signals) + 1);
  ::pthread_sigmask(SIG_BLOCK, &set, nullptr);
  Descriptor source(::signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK));
  if (!source) throw system_failure("watch signals");
  return source;
}

void die_of(int signal) {
  sigset_t set;
  ::sigemptyset(&set);
  ::sigaddset(&set, signal);
  ::pthread_sigmask(SIG_UNBLOCK, &set, nullptr);
  ::raise(signal);
}

Signals::Signals(Loop& loop, SignalMask signals, std::function<void(Signal)> on_signal)
    : watch_(loop, divert_signals(signals)), on_signal_(std::move(on_signal)) {
  watch_.when_readable([this] { read(); });
}

void Signals::read() {
  watch_.when_readable([this] { read(); });
  signalfd_siginfo info{};
  while (::read(watch_.fd(), &info, sizeof info) == sizeof info) {
    on_signal_({static_cast<int>(info.ssi_signo), static_cast<pid_t>(info.ssi_pid)});
  }
}

}  // namespace bugle::os
