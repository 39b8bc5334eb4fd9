#pragma once

#include <functional>

#include "runtime/os/signals.hpp"

namespace bugle::launcher {

// Sorts the signals that the launcher gets by what they ask for.
class UserSignals {
 public:
  struct Events {
    std::function<void(int signal)> end;
    std::function<void(int signal, bool from_terminal)> pass_on;
    os::Task report;
  };

  UserSignals(os::Loop& loop, const Heritage& heritage, Events events);

  // A lone rank on the terminal gets its keys itself, and may well survive a Ctrl-C.
  void leave_keys_to_rank(bool leaves) { rank_owns_keys_ = leaves; }

  // Whether the job is ending by this signal, and the terminal sent it to the whole group.
  bool came_from_terminal(int signal) const;
  bool was_interrupted() const { return was_interrupted_; }

 private:
  void on_signal(os::Signal signal);
  void on_ending_signal(os::Signal signal);

  os::Loop& loop_;
  Events events_;
  os::Signals signals_;
  bool rank_owns_keys_ = false;
  bool was_interrupted_ = false;
  os::Signal last_{};
  os::Timer echo_;
};

}  // namespace bugle::launcher
