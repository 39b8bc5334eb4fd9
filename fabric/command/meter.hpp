#pragma once

#include <fmt/core.h>
#include <unistd.h>

#include <chrono>
#include <cstdio>
#include <string_view>

#include "fabric/progress.hpp"

namespace bugle::fabric {

// Shows progress on standard error once a run has lasted for a while: in place on a terminal, and
// otherwise as a line now and then.
class Meter {
 public:
  explicit Meter(double delay_seconds) : due_(Clock::now() + Seconds(delay_seconds)) {}

  Progress stage(std::string_view name) {
    return [this, name](std::size_t done, std::size_t total) {
      const bool closes_line = on_terminal_ && shown_ == name && done == total;
      if (!closes_line && Clock::now() < due_) return;
      shown_ = name;
      due_ = Clock::now() + Seconds(on_terminal_ ? 0.1 : 2);
      fmt::print(stderr, "bugle-fabric: {} {}%{}", name, 100 * done / total,
                 on_terminal_ && done < total ? '\r' : '\n');
    };
  }

 private:
  using Clock = std::chrono::steady_clock;
  using Seconds = std::chrono::duration<double>;

  const bool on_terminal_ = ::isatty(STDERR_FILENO) == 1;
  std::chrono::time_point<Clock, Seconds> due_;
  std::string_view shown_;
};

}  // namespace bugle::fabric
