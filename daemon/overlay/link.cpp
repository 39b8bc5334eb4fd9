#include "daemon/overlay/link.hpp"

namespace bugle::overlay {

Link::Link(os::Loop& loop, Ends ends, wire::SecureStream stream, std::optional<DaemonId> called,
           Events events)
    : input_(loop, std::move(ends.input)),
      output_(ends.output ? os::Watch(loop, std::move(ends.output)) : os::Watch()),
      outbox_(output_ ? output_ : input_),
      stream_(std::move(stream)),
      called_(called),
      events_(std::move(events)) {
  outbox_.send(stream_.greeting());
  input_.when_readable([this] { read(); });
}

void Link::send(std::string_view head, std::string_view body) {
  if (input_) outbox_.send(stream_.seal(head, body));
}

void Link::close() {
  input_.close();
  output_.close();
}

void Link::fail(const std::string& fault) {
  close();
  events_.closed(fault);
}

void Link::read() {
  const auto bytes = os::read_some(input_.fd());
  if (bytes && bytes->empty()) return fail("");
  input_.when_readable([this] { read(); });
  stream_.feed(bytes.value_or(""));
  take_frames();
}

void Link::take_frames() {
  while (input_) {
    std::optional<std::string_view> frame;
    try {
      frame = stream_.next_frame();
    } catch (const Error& error) {
      return fail(error.what());
    }
    if (!called_ && stream_.peer() && !std::exchange(proved_, true)) send({}, {});
    if (!frame) return;
    if (ready_) {
      events_.frame(*frame);
    } else {
      become_ready();
    }
  }
}

void Link::become_ready() {
  if (called_ && called_ != stream_.peer()) return fail("another daemon answered");
  if (called_) send({}, {});
  ready_ = true;
  events_.ready(*stream_.peer());
}

}  // namespace bugle::overlay
