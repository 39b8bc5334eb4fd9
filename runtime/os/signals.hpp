#pragma once

#include <sys/types.h>

#include <csignal>
#include <functional>

#include "runtime/job/heritage.hpp"
#include "runtime/os/loop.hpp"

namespace bugle::os {

struct Signal {
  int number;
  pid_t sender;  // 0 for the terminal and the kernel
};

// Signals that mean nothing to Bugle, and that users and schedulers send for the ranks.
constexpr SignalMask ranks_signals = mask_of({SIGUSR1, SIGUSR2, SIGURG, SIGALRM, SIGXCPU, SIGPWR});

// Blocks them for this thread and the threads that it starts, and returns where to read them.
Descriptor divert_signals(SignalMask signals);

// Returns only if that signal is ignored.
void die_of(int signal);

// Turns signals into events of the loop. Construct it before any thread starts.
class Signals {
 public:
  Signals(Loop& loop, SignalMask signals, std::function<void(Signal)> on_signal);

 private:
  void read();

  Watch watch_;
  std::function<void(Signal)> on_signal_;
};

}  // namespace bugle::os
