#include "launcher/timeline.hpp"

#include <fmt/core.h>

namespace bugle::launcher {

void Timeline::mark(const std::string& stage, const std::string& host) {
  std::erase_if(marks_, [&](const Mark& earlier) { return earlier.stage == stage; });
  marks_.push_back({stage, host, Clock::now()});
}

std::vector<std::string> Timeline::lines() const {
  using Milliseconds = std::chrono::duration<double, std::milli>;
  std::vector<std::string> lines{fmt::format("{:>11} {:>11}  stage", "took", "ended at")};
  auto previous = start_;
  for (const auto& [stage, host, time] : marks_) {
    lines.push_back(fmt::format(
        "{:8.1f} ms {:8.1f} ms  {}{}", Milliseconds(time - previous).count(),
        Milliseconds(time - start_).count(), stage, host.empty() ? "" : " (last: " + host + ')'));
    previous = time;
  }
  return lines;
}

}  // namespace bugle::launcher
