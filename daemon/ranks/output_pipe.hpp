#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "runtime/os/loop.hpp"

namespace bugle::ranks {

// How much of a job's output one host may still send before the launcher has written some. While
// it is shut no pipe is read, so a slow reader slows the ranks.
class OutputWindow {
 public:
  explicit OutputWindow(std::uint64_t size) : allowed_(size) {}

  bool is_open() const { return sent_ < allowed_; }
  std::uint64_t sent() const { return sent_; }
  void spend(std::uint64_t bytes) { sent_ += bytes; }
  void widen(std::uint64_t bytes);
  void when_open(os::Task task) { waiting_.push_back(std::move(task)); }

  // Only a few: past 64 MiB of pipes, Linux shrinks every new one that the user opens.
  bool take_wide_pipe() { return wide_pipes_++ < 8; }

 private:
  std::uint32_t wide_pipes_ = 0;
  std::uint64_t allowed_;
  std::uint64_t sent_ = 0;
  std::vector<os::Task> waiting_;
};

// Passes on one of a rank's streams in whole lines, and an unfinished line after a short wait.
class OutputPipe {
 public:
  using Send = std::function<void(std::string bytes)>;

  OutputPipe(os::Loop& loop, os::Descriptor pipe, OutputWindow& window, Send send);

  // Passes on all that is in the pipe now, whatever the window.
  void drain();

 private:
  void read_when_allowed();
  bool read();
  void take(std::string_view bytes);
  void flush();

  os::Watch pipe_;
  OutputWindow& window_;
  Send send_;
  std::string unfinished_;
  bool sent_unfinished_ = false;
  bool was_cut_ = false;
  bool was_full_ = false;
  os::Timer patience_;
};

}  // namespace bugle::ranks
