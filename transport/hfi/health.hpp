#pragma once

#include <chrono>
#include <cstdint>
#include <optional>

namespace bugle::hfi {

// The driver's status words.
struct Status {
  static constexpr std::uint64_t initialised = 0x1;
  static constexpr std::uint64_t chip_present = 0x20;
  static constexpr std::uint64_t hardware_error = 0x200;
  static constexpr std::uint64_t link_ready = 0x40;
  static constexpr std::uint64_t link_configured = 0x80;

  std::uint64_t device = initialised | chip_present;
  std::uint64_t port = link_ready | link_configured;
};

enum class Fault : std::uint8_t { hardware_error, chip_missing, network_down };

// Judges one unit's status over time. Pure.
class Health {
 public:
  using Clock = std::chrono::steady_clock;
  using Seconds = std::chrono::duration<double>;

  explicit Health(Seconds link_patience) : link_patience_(link_patience) {}

  // Every fault is fatal, so only the first is given.
  std::optional<Fault> judge(const Status& status, Clock::time_point now) {
    if (has_failed_) return std::nullopt;
    const auto fault = find_fault(status, now);
    has_failed_ = fault.has_value();
    return fault;
  }

 private:
  static bool has_all(std::uint64_t word, std::uint64_t bits) { return (word & bits) == bits; }

  std::optional<Fault> find_fault(const Status& status, Clock::time_point now) {
    if (has_all(status.device, Status::hardware_error)) return Fault::hardware_error;
    if (!has_all(status.device, Status{}.device)) return Fault::chip_missing;
    if (has_all(status.port, Status{}.port)) {
      down_since_.reset();
      return std::nullopt;
    }
    if (!down_since_) down_since_ = now;
    return now - *down_since_ > link_patience_ ? std::optional(Fault::network_down) : std::nullopt;
  }

  Seconds link_patience_;
  std::optional<Clock::time_point> down_since_;
  bool has_failed_ = false;
};

}  // namespace bugle::hfi
