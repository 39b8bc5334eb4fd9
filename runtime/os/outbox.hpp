#pragma once

#include <deque>
#include <string>

#include "runtime/os/loop.hpp"

namespace bugle::os {

// Writes to a watched descriptor in order, and never blocks.
class Outbox {
 public:
  // `on_progress` runs when bytes that had to wait are written, or dropped as the reader is gone.
  explicit Outbox(Watch& watch, Task on_progress = {})
      : watch_(watch), on_progress_(std::move(on_progress)) {}

  void send(std::string bytes);
  std::size_t waiting_bytes() const { return waiting_bytes_; }
  bool broken() const { return broken_; }

 private:
  void flush();

  Watch& watch_;
  Task on_progress_;
  std::deque<std::string> queue_;
  std::size_t front_written_ = 0;
  std::size_t waiting_bytes_ = 0;
  bool broken_ = false;
};

}  // namespace bugle::os
