#pragma once

#include <chrono>
#include <string>
#include <vector>

namespace bugle::launcher {

// When each stage of a launch ended, for --timing.
class Timeline {
 public:
  // A stage that several hosts pass ends with the last of them, which `host` then names.
  void mark(const std::string& stage, const std::string& host = "");

  std::vector<std::string> lines() const;

 private:
  using Clock = std::chrono::steady_clock;

  struct Mark {
    std::string stage;
    std::string host;
    Clock::time_point time;
  };

  Clock::time_point start_ = Clock::now();
  std::vector<Mark> marks_;
};

}  // namespace bugle::launcher
