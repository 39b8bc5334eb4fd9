#include "daemon/ranks/output_pipe.hpp"

#include <fcntl.h>
#include <sys/ioctl.h>

#include <cstring>

namespace bugle::ranks {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t max_line_bytes = 256 << 10;
constexpr auto prompt_patience = 30ms;

// Whole stdio buffers end wherever they fill up: that is no prompt, and the rest will follow.
constexpr std::size_t stdio_buffer_bytes = 4096;
constexpr auto cut_line_patience = 10s;

// A rank that fills its pipe gets a larger one, and so takes fewer turns with the daemon.
constexpr std::size_t default_pipe_bytes = 64 << 10;
constexpr int wide_pipe_bytes = 1 << 20;

int bytes_in(const os::Watch& pipe) {
  int count = 0;
  if (pipe) ::ioctl(pipe.fd(), FIONREAD, &count);
  return count;
}

}  // namespace

void OutputWindow::widen(std::uint64_t bytes) {
  allowed_ += bytes;
  for (const auto& task : std::exchange(waiting_, {})) task();
}

OutputPipe::OutputPipe(os::Loop& loop, os::Descriptor pipe, OutputWindow& window, Send send)
    : pipe_(loop, std::move(pipe)), window_(window), send_(std::move(send)), patience_(loop) {
  pipe_.when_readable([this] { read_when_allowed(); });
}

void OutputPipe::read_when_allowed() {
  if (!pipe_) return;
  if (!window_.is_open()) {
    patience_.cancel();  // the line's end may well be in the pipe
    return window_.when_open([this] { read_when_allowed(); });
  }
  read();
  if (pipe_) pipe_.when_readable([this] { read_when_allowed(); });
  if (unfinished_.empty() || patience_.running()) return;
  patience_.start(was_cut_ ? cut_line_patience : prompt_patience, [this] { flush(); });
}

bool OutputPipe::read() {
  const auto bytes = os::read_some(pipe_.fd());
  if (!bytes) return false;
  if (!bytes->empty()) {
    if (bytes->size() == default_pipe_bytes && !std::exchange(was_full_, true) &&
        window_.take_wide_pipe()) {
      ::fcntl(pipe_.fd(), F_SETPIPE_SZ, wide_pipe_bytes);
    }
    take(*bytes);
    return true;
  }
  pipe_.close();
  flush();
  if (sent_unfinished_) send_({});
  return false;
}

void OutputPipe::take(std::string_view bytes) {
  if (std::exchange(was_cut_, bytes.size() % stdio_buffer_bytes == 0) || was_cut_) {
    patience_.cancel();
  }
  if (const void* last = ::memrchr(bytes.data(), '\n', bytes.size())) {
    const auto whole = static_cast<const char*>(last) - bytes.data() + 1;
    unfinished_ += bytes.substr(0, whole);
    bytes.remove_prefix(whole);
    flush();
  }
  unfinished_ += bytes;
  if (unfinished_.size() >= max_line_bytes) flush();
}

void OutputPipe::flush() {
  patience_.cancel();
  if (unfinished_.empty()) return;
  sent_unfinished_ = unfinished_.back() != '\n';
  window_.spend(unfinished_.size());
  send_(std::exchange(unfinished_, {}));
}

// Bounded by what is there now, since a child of the rank may still be writing.
void OutputPipe::drain() {
  const auto goal = window_.sent() + unfinished_.size() + bytes_in(pipe_);
  while (pipe_ && window_.sent() + unfinished_.size() <= goal && read()) {
  }
  flush();
}

}  // namespace bugle::ranks
