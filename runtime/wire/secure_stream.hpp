#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "runtime/job/ids.hpp"

namespace bugle::wire {

using Key = std::array<unsigned char, 32>;

Key random_key();

constexpr std::size_t max_frame_bytes = std::size_t{1} << 30;

// Authenticated, encrypted frames over any byte stream, with no I/O. Each side sends a greeting
// with a fresh nonce; each direction's key is derived from the shared key and both greetings, so
// nothing can be replayed. A side's first frame is empty, and proves that it has the key.
class SecureStream {
 public:
  // `junk_allowed` bytes may come before the peer's greeting: a login's banner.
  SecureStream(const Key& key, DaemonId self, std::size_t junk_allowed);

  const std::string& greeting() const { return greeting_; }

  void feed(std::string_view bytes);

  // The next whole frame, valid until the next feed(). Throws an Error that says what is wrong
  // with the peer.
  std::optional<std::string_view> next_frame();

  // Who the peer claims to be, once its greeting has come. Its first frame is the proof.
  std::optional<DaemonId> peer() const { return peer_; }

  // The frame of `head` and `body` together, once peer() is known.
  std::string seal(std::string_view head, std::string_view body);

 private:
  struct Direction {
    Key key{};
    std::uint64_t count = 0;
  };

  bool read_greeting();
  std::optional<std::string_view> open(std::size_t size);

  Key key_;
  DaemonId self_;
  std::size_t junk_allowed_;
  std::string greeting_;
  std::optional<DaemonId> peer_;
  Direction sending_;
  Direction receiving_;
  std::string input_;
  std::size_t consumed_ = 0;
  std::optional<std::size_t> frame_size_;
};

}  // namespace bugle::wire
