#include "runtime/os/outbox.hpp"

#include <unistd.h>

#include <cerrno>

namespace bugle::os {

void Outbox::send(std::string bytes) {
  if (broken_ || !watch_ || bytes.empty()) return;
  waiting_bytes_ += bytes.size();
  queue_.push_back(std::move(bytes));
  if (queue_.size() == 1) flush();
}

void Outbox::flush() {
  while (!queue_.empty()) {
    const auto rest = std::string_view(queue_.front()).substr(front_written_);
    const auto count = ::write(watch_.fd(), rest.data(), rest.size());
    if (count >= 0) {
      waiting_bytes_ -= count;
      front_written_ += count;
      if (front_written_ < queue_.front().size()) continue;
      front_written_ = 0;
      queue_.pop_front();
    } else if (errno == EAGAIN) {
      return watch_.when_writable([this] {
        flush();
        if (on_progress_) on_progress_();
      });
    } else if (errno != EINTR) {
      broken_ = true;
      waiting_bytes_ = 0;
      queue_.clear();
    }
  }
}

}  // namespace bugle::os
