#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <set>
#include <string>
#include <thread>

#include "runtime/os/loop.hpp"

namespace bugle::streams {

// Writes in order on a thread of its own. The user's descriptors are shared with other processes,
// so they cannot be made non-blocking, and the loop must never wait for a reader. It is never
// destroyed: the thread may be stuck in a write when the process exits.
class Writer {
 public:
  using OnError = std::function<void(int fd, int error)>;

  // After an error, the rest for that descriptor is dropped.
  Writer(os::Loop& loop, OnError on_error) : loop_(loop), on_error_(std::move(on_error)) {}

  void write(int fd, std::string bytes);

  // Runs `task` on the loop, once all that came before is written.
  void then(os::Task task);

 private:
  struct Item {
    int fd;
    std::string bytes;
    os::Task task;
  };

  void push(Item item);
  Item pop();
  void run();
  void perform(Item item);

  os::Loop& loop_;
  OnError on_error_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Item> queue_;
  bool started_ = false;
  std::set<int> widened_;  // these two are the thread's
  std::set<int> failed_;
};

}  // namespace bugle::streams
