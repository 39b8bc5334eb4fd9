#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "runtime/os/loop.hpp"
#include "runtime/os/outbox.hpp"
#include "runtime/wire/secure_stream.hpp"

namespace bugle::overlay {

// A secure stream to another daemon, over a socket or a pair of pipes.
class Link {
 public:
  // The events may close the link, but not destroy it.
  struct Events {
    std::function<void(DaemonId peer)> ready;
    std::function<void(std::string_view frame)> frame;
    std::function<void(const std::string& fault)> closed;  // empty at a plain end of stream
  };

  struct Ends {
    os::Descriptor input;
    os::Descriptor output;  // none for a socket
  };

  // A caller knows whom to expect, and proves itself last: of several calls to one daemon, only
  // the one that it keeps ever becomes ready at the other end.
  Link(os::Loop& loop, Ends ends, wire::SecureStream stream, std::optional<DaemonId> called,
       Events events);

  bool ready() const { return ready_; }
  void send(std::string_view head, std::string_view body);
  void close();

 private:
  void read();
  void take_frames();
  void become_ready();
  void fail(const std::string& fault);

  os::Watch input_;
  os::Watch output_;
  os::Outbox outbox_;
  wire::SecureStream stream_;
  std::optional<DaemonId> called_;
  Events events_;
  bool proved_ = false;
  bool ready_ = false;
};

}  // namespace bugle::overlay
