#pragma once

#include <chrono>
#include <cstdint>
#include <thread>

namespace bugle::transport {

// Paces one wait: it spins while an answer may be microseconds away, then yields the CPU to any
// rank that needs it, and then naps.
class Patience {
 public:
  // Follows each poll. True when it is time to ask whether the wait can ever end.
  bool pause() { return ++polls_ > polls_before_clock && pause_by_clock(); }

  // For a caller that has other work between polls.
  void forbid_naps() { may_nap_ = false; }

  // Whether the peer has been absent for so long that nothing of it is still on the way.
  bool note_absence() { return ++absences_ > checks_of_grace; }

 private:
  using Clock = std::chrono::steady_clock;
  static constexpr std::uint64_t polls_before_clock = 64;
  static constexpr std::chrono::microseconds spinning{20};
  static constexpr std::chrono::milliseconds yielding{50};
  static constexpr std::chrono::microseconds nap{100};
  static constexpr std::chrono::milliseconds between_checks{100};
  static constexpr std::uint32_t checks_of_grace = 10;

  bool pause_by_clock() {
    const auto now = Clock::now();
    if (start_ == Clock::time_point{}) start_ = checked_ = now;
    if (now - start_ < spinning) {
      polls_ = polls_before_clock / 2;
    } else if (now - start_ < yielding || !may_nap_) {
      std::this_thread::yield();
    } else {
      std::this_thread::sleep_for(nap);
    }
    if (now - checked_ < between_checks) return false;
    checked_ = now;
    return true;
  }

  std::uint64_t polls_ = 0;
  Clock::time_point start_;
  Clock::time_point checked_;
  std::uint32_t absences_ = 0;
  bool may_nap_ = true;
};

}  // namespace bugle::transport
