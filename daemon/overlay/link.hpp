#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "runtime/os/loop.hpp"
#include "runtime/os/outbox.hpp"
#include "runtime/wire/secure_stream.hpp"

namespace bugle::overlay {

// Why a link was opened. Its caller says so in the frame that proves its key.
enum class Purpose : char { messages = 'm', pulse = 'p', client = 'c' };

// A secure stream to another daemon, over a socket or a pair of pipes.
class Link {
 public:
  using OnFrame = std::function<void(std::string_view frame)>;
  using OnClosed = std::function<void(const std::string& fault)>;  // empty at a plain end

  // The events may close the link or discard it, but not destroy it.
  struct Events {
    os::Task ready;
    OnFrame frame;
    OnClosed closed;
  };

  struct Ends {
    os::Descriptor input;
    os::Descriptor output;  // none for a socket
  };

  struct Call {
    DaemonId peer;
    Purpose purpose = Purpose::messages;
  };

  // A caller knows whom to expect, and proves itself last: of several calls to one daemon, only
  // the one that it keeps ever becomes ready at the other end.
  Link(os::Loop& loop, Ends ends, wire::SecureStream stream, std::optional<Call> call,
       Events events);

  // For a new owner of a link that is ready.
  void hand_over(OnFrame frame, OnClosed closed);

  // Who the other end claims to be, which is proved once the link is ready.
  std::optional<DaemonId> peer() const { return stream_.peer(); }
  Purpose purpose() const { return purpose_; }
  bool is_open() const { return static_cast<bool>(input_); }
  bool is_socket() const { return !output_; }
  int fd() const { return input_.fd(); }

  void send(std::string_view head, std::string_view body);
  void close();

  // Closes it now, and destroys it once any event of its own has returned.
  static void discard(std::unique_ptr<Link> link);

 private:
  void read();
  void take_frames();
  void become_ready(std::string_view proof);
  void fail(const std::string& fault);

  os::Loop& loop_;
  os::Watch input_;
  os::Watch output_;
  os::Outbox outbox_;
  wire::SecureStream stream_;
  std::optional<Call> call_;
  Purpose purpose_;
  Events events_;
  bool proved_ = false;
  bool ready_ = false;
};

}  // namespace bugle::overlay
