#include "daemon/overlay/link.hpp"

namespace bugle::overlay {

Link::Link(os::Loop& loop, Ends ends, wire::SecureStream stream, std::optional<Call> call,
           Events events)
    : loop_(loop),
      input_(loop, std::move(ends.input)),
      output_(ends.output ? os::Watch(loop, std::move(ends.output)) : os::Watch()),
      outbox_(output_ ? output_ : input_),
      stream_(std::move(stream)),
      call_(call),
      purpose_(call ? call->purpose : Purpose::messages),
      events_(std::move(events)) {
  outbox_.send(stream_.greeting());
  input_.when_readable([this] { read(); });
}

void Link::hand_over(OnFrame frame, OnClosed closed) {
  events_.frame = std::move(frame);
  events_.closed = std::move(closed);
}

void Link::discard(std::unique_ptr<Link> link) {
  link->close();
  auto& loop = link->loop_;
  loop.post([kept = std::shared_ptr(std::move(link))] {});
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
    if (!call_ && stream_.peer() && !std::exchange(proved_, true)) send({}, {});
    if (!frame) return;
    if (ready_) {
      events_.frame(*frame);
    } else {
      become_ready(*frame);
    }
  }
}

void Link::become_ready(std::string_view proof) {
  if (call_) {
    if (call_->peer != stream_.peer()) return fail("another daemon answered");
    send(std::string(1, static_cast<char>(purpose_)), {});
  } else if (!proof.empty()) {
    purpose_ = static_cast<Purpose>(proof.front());
  }
  ready_ = true;
  events_.ready();
}

}  // namespace bugle::overlay
