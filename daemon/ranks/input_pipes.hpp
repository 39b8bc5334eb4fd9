#pragma once

#include <cstdint>
#include <functional>
#include <list>
#include <string>

#include "runtime/os/outbox.hpp"

namespace bugle::ranks {

// Feeds relayed standard input to this host's ranks, at the pace of the slowest.
class InputPipes {
 public:
  using OnTaken = std::function<void(std::uint64_t bytes, bool wants_more)>;

  InputPipes(os::Loop& loop, OnTaken on_taken) : loop_(loop), on_taken_(std::move(on_taken)) {}

  // The end for one more rank. All are opened before the first write.
  os::Descriptor open(bool as_terminal);

  void write(const std::string& bytes);  // empty at the end

 private:
  struct Feed {
    Feed(os::Watch watch, os::Task on_progress)
        : pipe(std::move(watch)), outbox(pipe, std::move(on_progress)) {}
    os::Watch pipe;
    os::Outbox outbox;
  };

  void settle();

  os::Loop& loop_;
  OnTaken on_taken_;
  std::list<Feed> feeds_;
  std::uint64_t unacknowledged_ = 0;
  bool ended_ = false;
  bool is_terminal_ = false;
};

}  // namespace bugle::ranks
