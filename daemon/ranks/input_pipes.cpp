#include "daemon/ranks/input_pipes.hpp"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

#include <algorithm>

namespace bugle::ranks {

namespace {

constexpr char end_of_file = 4;

// The user's own terminal has done the echoing and the editing.
std::optional<os::Pipe> make_terminal() {
  os::Descriptor master(::posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC));
  if (!master || ::unlockpt(master.get()) != 0) return std::nullopt;
  os::Descriptor slave(::ioctl(master.get(), TIOCGPTPEER, O_RDONLY | O_NOCTTY | O_CLOEXEC));
  termios settings{};
  if (::tcgetattr(slave.get(), &settings) != 0) return std::nullopt;
  settings.c_iflag = 0;
  settings.c_lflag = ICANON;
  std::fill(std::begin(settings.c_cc), std::end(settings.c_cc), _POSIX_VDISABLE);
  settings.c_cc[VEOF] = end_of_file;
  ::tcsetattr(slave.get(), TCSANOW, &settings);
  return os::Pipe{std::move(slave), std::move(master)};
}

}  // namespace

os::Descriptor InputPipes::open(bool as_terminal) {
  auto terminal = as_terminal ? make_terminal() : std::nullopt;
  is_terminal_ = terminal.has_value();
  auto pipe = terminal ? std::move(*terminal) : os::make_pipe();
  feeds_.emplace_back(os::Watch(loop_, std::move(pipe.writer)), [this] { settle(); });
  return std::move(pipe.reader);
}

void InputPipes::write(const std::string& bytes) {
  // Closing a terminal would discard what the rank has yet to read. The first key may only end
  // a line, and each of a script's commands wants one.
  if (bytes.empty() && is_terminal_) return feeds_.front().outbox.send(std::string(8, end_of_file));
  ended_ = bytes.empty();
  unacknowledged_ += bytes.size();
  for (auto& feed : feeds_) feed.outbox.send(bytes);
  settle();
}

void InputPipes::settle() {
  std::uint64_t waiting = 0;
  bool wants_more = false;
  for (auto& feed : feeds_) {
    waiting = std::max<std::uint64_t>(waiting, feed.outbox.waiting_bytes());
    wants_more = wants_more || !feed.outbox.broken();
    if (ended_ && feed.outbox.waiting_bytes() == 0) feed.pipe.close();
  }
  // One answer for a pipe's worth at a time would cost as many messages as the input itself.
  constexpr std::uint64_t least_worth_telling = 256 << 10;
  waiting = std::min(waiting, unacknowledged_);
  const auto taken = unacknowledged_ - waiting;
  if (taken == 0 || (waiting > 0 && taken < least_worth_telling)) return;
  unacknowledged_ = waiting;
  on_taken_(taken, wants_more);
}

}  // namespace bugle::ranks
