#include "launcher/streams/writer.hpp"

#include <fcntl.h>

#include <cerrno>
#include <system_error>

namespace bugle::streams {
namespace {

constexpr std::size_t large_write_bytes = 32 << 10;
constexpr int wide_pipe_bytes = 1 << 20;

}  // namespace

void Writer::write(int fd, std::string bytes) {
  try {
    if (!started_) std::thread([this] { run(); }).detach();
    started_ = true;
  } catch (const std::system_error&) {
    // At the limit on processes, and the message that says so must still get out.
    return perform({fd, std::move(bytes), nullptr});
  }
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
  while (true) perform(pop());
}

void Writer::perform(Item item) {
  if (item.task) return loop_.post(std::move(item.task));
  // If that is a pipe, fewer and larger turns with its reader.
  if (item.bytes.size() >= large_write_bytes && widened_.insert(item.fd).second &&
      ::fcntl(item.fd, F_GETPIPE_SZ) < wide_pipe_bytes) {
    ::fcntl(item.fd, F_SETPIPE_SZ, wide_pipe_bytes);
  }
  if (failed_.contains(item.fd) || os::write_all(item.fd, item.bytes)) return;
  loop_.post([this, fd = item.fd, error = errno] { on_error_(fd, error); });
  failed_.insert(item.fd);
}

}  // namespace bugle::streams
