#pragma once

#include <chrono>
#include <functional>
#include <memory>

#include "runtime/os/descriptor.hpp"

namespace boost::asio {
class io_context;
}

namespace bugle::os {

using Task = std::function<void()>;

// The process's one event loop. Asio stays behind this header, so that few files compile it.
class Loop {
 public:
  Loop();
  ~Loop();

  void run();  // until stop()
  void stop();
  void post(Task task);  // from any thread
  boost::asio::io_context& context() { return *context_; }

 private:
  std::unique_ptr<boost::asio::io_context> context_;
};

// Owns a descriptor and makes it non-blocking. A task runs once, and never after close() or
// destruction, so it may refer to the Watch's owner.
class Watch {
 public:
  Watch() = default;
  Watch(Loop& loop, Descriptor descriptor);

  int fd() const;
  explicit operator bool() const { return state_ != nullptr; }
  void when_readable(Task task);
  void when_writable(Task task);
  void close() { state_.reset(); }

 private:
  struct State;
  std::shared_ptr<State> state_;
};

// Its task never runs after cancel(), another start(), or destruction.
class Timer {
 public:
  explicit Timer(Loop& loop) : loop_(loop) {}

  void start(std::chrono::milliseconds delay, Task task);
  // For a deadline: time in which this process was stopped hardly counts.
  void start_on_own_time(std::chrono::milliseconds delay, Task task);
  void cancel() { state_.reset(); }
  bool running() const { return state_ != nullptr; }

 private:
  struct State;
  Loop& loop_;
  std::shared_ptr<State> state_;
};

}  // namespace bugle::os
