#pragma once

#include <atomic>
#include <chrono>
#include <functional>
#include <future>
#include <thread>

#include "runtime/job/ids.hpp"

namespace bugle::transport {

// Reports, once a second and from its own thread, a call that keeps waiting for one peer.
class Watchdog {
 public:
  explicit Watchdog(std::function<void(Rank)> on_stuck)
      : on_stuck_(std::move(on_stuck)), thread_([this] { watch(); }) {}

  ~Watchdog() {
    stop_.set_value();
    thread_.join();
  }

  template <class Call>
  auto guard(Rank peer, const Call& call) {
    call_.store(++calls_ << 32 | peer, std::memory_order_relaxed);
    const auto result = call();
    call_.store(none, std::memory_order_relaxed);
    return result;
  }

 private:
  static constexpr std::uint64_t none = ~std::uint64_t{0};

  void watch() {
    auto before = none;
    while (stopped_.wait_for(std::chrono::seconds(1)) == std::future_status::timeout) {
      const auto now = call_.load(std::memory_order_relaxed);
      if (now != none && now == before) on_stuck_(static_cast<Rank>(now));
      before = now;
    }
  }

  std::function<void(Rank)> on_stuck_;
  std::uint64_t calls_ = 0;
  std::atomic<std::uint64_t> call_ = none;  // its number, and its peer
  std::promise<void> stop_;
  std::future<void> stopped_ = stop_.get_future();
  std::thread thread_;
};

}  // namespace bugle::transport
