#include "daemon/ranks/stragglers.hpp"

#include "runtime/os/processes.hpp"

namespace bugle::ranks {
namespace {

constexpr std::chrono::milliseconds interval{500};
constexpr std::chrono::seconds note_after{5};
constexpr std::chrono::seconds idle_limit{10};

std::string describe(const std::vector<os::Process>& processes) {
  const auto& first = processes.front();
  auto text = fmt::format("{} (pid {})", first.name, first.pid);
  if (processes.size() > 1) text += fmt::format(" and {} more", processes.size() - 1);
  return text;
}

}  // namespace

Stragglers::Stragglers(os::Loop& loop, const Keeper& keeper, const OutputWindow& output,
                       Events events)
    : keeper_(keeper),
      output_(output),
      events_(std::move(events)),
      timer_(loop),
      output_bytes_(output.sent()) {
  timer_.start(interval, [this] { look(); });
}

// Time is counted in looks, so that a job that was stopped has not been idle.
void Stragglers::look() {
  if (events_.any_is_a_rank()) return timer_.start(interval, [this] { look(); });
  const auto processes = keeper_.descendants();
  std::uint64_t ticks = 0;
  for (const auto& process : processes) ticks += process.cpu_ticks;
  const bool worked = std::exchange(cpu_ticks_, ticks) < ticks;
  const bool wrote = std::exchange(output_bytes_, output_.sent()) < output_.sent();
  waited_ += interval;
  idle_ = worked || wrote || !output_.is_open() ? std::chrono::milliseconds(0) : idle_ + interval;

  if (!processes.empty() && waited_ == note_after) {
    events_.note(fmt::format("waiting for {}, which a rank left running", describe(processes)));
  }
  if (!processes.empty() && idle_ >= idle_limit) {
    events_.note(fmt::format("ending {}, idle for {} s", describe(processes), idle_limit.count()));
    return events_.idle();
  }
  timer_.start(interval, [this] { look(); });
}

}  // namespace bugle::ranks
