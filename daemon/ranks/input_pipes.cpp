#include "daemon/ranks/input_pipes.hpp"

#include <algorithm>

namespace bugle::ranks {

os::Descriptor InputPipes::open() {
  auto pipe = os::make_pipe();
  feeds_.emplace_back(os::Watch(loop_, std::move(pipe.writer)), [this] { settle(); });
  return std::move(pipe.reader);
}

void InputPipes::write(const std::string& bytes) {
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
  const auto taken = unacknowledged_ - waiting;
  if (taken == 0 || (waiting > 0 && taken < least_worth_telling)) return;
  unacknowledged_ = waiting;
  on_taken_(taken, wants_more);
}

}  // namespace bugle::ranks
