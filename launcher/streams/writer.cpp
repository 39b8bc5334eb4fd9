#include "launcher/streams/writer.hpp"

#include <cerrno>

namespace bugle::streams {

void Writer::write(int fd, std::string bytes) {
  if (!std::exchange(started_, true)) std::thread([this] { run(); }).detach();
  push({fd, std::move(bytes), nullptr});
}

void Writer::then(os::Task task) {
  if (!started_) return loop_.post(std::move(task));
  push({-1, {}, std::move(task)});
}

void Writer::push(Item item) {
  {
    const std::lock_guard lock(mutex_);
    queue_.push_back(std::move(item));
  }
  changed_.notify_one();
}

Writer::Item Writer::pop() {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [this] { return !queue_.empty(); });
  auto item = std::move(queue_.front());
  queue_.pop_front();
  return item;
}

void Writer::run() {
  std::set<int> failed;
  while (true) {
    auto item = pop();
    if (item.task) {
      loop_.post(std::move(item.task));
    } else if (!failed.contains(item.fd) && !os::write_all(item.fd, item.bytes)) {
      loop_.post([this, fd = item.fd, error = errno] { on_error_(fd, error); });
      failed.insert(item.fd);
    }
  }
}

}  // namespace bugle::streams
