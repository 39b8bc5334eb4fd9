#include "runtime/os/loop.hpp"

#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/posix/stream_descriptor.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/steady_timer.hpp>

namespace bugle::os {
namespace asio = boost::asio;
namespace {

// Asio still calls a handler that was ready when its object went away.
template <class State>
auto while_alive(const std::shared_ptr<State>& state, Task task) {
  return [alive = std::weak_ptr(state), task = std::move(task)](boost::system::error_code) {
    if (!alive.expired()) task();
  };
}

}  // namespace

Loop::Loop() : context_(std::make_unique<asio::io_context>(1)) {}
Loop::~Loop() = default;

void Loop::run() {
  const auto work = asio::make_work_guard(*context_);
  context_->restart();
  context_->run();
}

void Loop::stop() { context_->stop(); }

void Loop::post(Task task) { asio::post(*context_, std::move(task)); }

struct Watch::State : asio::posix::stream_descriptor {
  using asio::posix::stream_descriptor::stream_descriptor;
};

Watch::Watch(Loop& loop, Descriptor descriptor)
    : state_(std::make_shared<State>(loop.context(), descriptor.release())) {
  state_->native_non_blocking(true);
}

int Watch::fd() const { return state_->native_handle(); }

void Watch::when_readable(Task task) {
  state_->async_wait(State::wait_read, while_alive(state_, std::move(task)));
}

void Watch::when_writable(Task task) {
  state_->async_wait(State::wait_write, while_alive(state_, std::move(task)));
}

struct Timer::State : asio::steady_timer {
  using asio::steady_timer::steady_timer;
};

void Timer::start(std::chrono::milliseconds delay, Task task) {
  state_ = std::make_shared<State>(loop_.context(), delay);
  state_->async_wait(while_alive(state_, [this, task = std::move(task)] {
    cancel();
    task();
  }));
}

void Timer::start_on_own_time(std::chrono::milliseconds delay, Task task) {
  constexpr std::chrono::milliseconds step{500};
  if (delay <= step) return start(delay, std::move(task));
  start(step,
        [this, left = delay - step, task = std::move(task)] { start_on_own_time(left, task); });
}

}  // namespace bugle::os
