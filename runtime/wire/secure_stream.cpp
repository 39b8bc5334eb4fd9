#include "runtime/wire/secure_stream.hpp"

#include <sodium.h>

#include <boost/endian/arithmetic.hpp>
#include <boost/endian/conversion.hpp>
#include <cstring>

#include "runtime/bytes.hpp"
#include "runtime/error.hpp"
#include "runtime/wire/messages.hpp"

namespace bugle::wire {
namespace {

using Word = boost::endian::little_uint32_t;

constexpr std::string_view magic{"\0bugle\0\n", 8};
constexpr std::size_t tag_bytes = crypto_aead_chacha20poly1305_ABYTES;

// After the magic. Its layout never changes, so that any two versions can tell each other apart.
struct Greeting {
  Word version;
  Word daemon;
  Key nonce;
};

Key derive(const Key& key, std::string_view sender, std::string_view receiver) {
  const auto both = std::string(sender).append(receiver);
  Key derived;
  ::crypto_generichash(derived.data(), derived.size(),
                       reinterpret_cast<const unsigned char*>(both.data()), both.size(), key.data(),
                       key.size());
  return derived;
}

}  // namespace

Key random_key() {
  Key key;
  ::randombytes_buf(key.data(), key.size());
  return key;
}

SecureStream::SecureStream(const Key& key, DaemonId self, std::size_t junk_allowed)
    : key_(key), self_(self), junk_allowed_(junk_allowed), greeting_(magic) {
  greeting_ += bytes_of(Greeting{protocol_version, self, random_key()});
}

void SecureStream::feed(std::string_view bytes) {
  input_.erase(0, std::exchange(consumed_, 0));
  input_ += bytes;
}

bool SecureStream::read_greeting() {
  const auto start = input_.find(magic);
  const auto junk = std::min(start, std::max(input_.size(), magic.size()) - magic.size());
  if (junk > junk_allowed_) throw runtime_failure("what answers there is not Bugle");
  if (start == std::string::npos || input_.size() < start + greeting_.size()) return false;

  const auto theirs = std::string_view(input_).substr(start, greeting_.size());
  Greeting greeting{};
  std::memcpy(&greeting, theirs.data() + magic.size(), sizeof greeting);
  if (greeting.version != protocol_version) {
    throw runtime_failure(
        "its bugled speaks protocol version {}, and this one {}; install the same Bugle on both",
        greeting.version.value(), protocol_version);
  }
  // Our own greeting, sent back, would make our own frames look like the peer's.
  if (greeting.daemon == self_) throw runtime_failure("the link leads back to this daemon");
  sending_.key = derive(key_, greeting_, theirs);
  receiving_.key = derive(key_, theirs, greeting_);
  peer_ = greeting.daemon;
  consumed_ = start + theirs.size();
  return true;
}

std::optional<std::string_view> SecureStream::open(std::size_t size) {
  if (input_.size() - consumed_ < size + tag_bytes) return std::nullopt;
  char* start = input_.data() + consumed_;
  auto* bytes = reinterpret_cast<unsigned char*>(start);
  const boost::endian::little_uint64_t nonce = receiving_.count++;
  if (::crypto_aead_chacha20poly1305_decrypt(bytes, nullptr, nullptr, bytes, size + tag_bytes,
                                             nullptr, 0, nonce.data(),
                                             receiving_.key.data()) != 0) {
    throw runtime_failure("a frame was not sealed with this job's key");
  }
  consumed_ += size + tag_bytes;
  return std::string_view(start, size);
}

// The size is sealed apart from the body, so that a stranger cannot make us wait for a large one.
std::optional<std::string_view> SecureStream::next_frame() {
  if (!peer_ && !read_greeting()) return std::nullopt;
  if (!frame_size_) {
    const auto head = open(sizeof(Word));
    if (!head) return std::nullopt;
    frame_size_ =
        boost::endian::load_little_u32(reinterpret_cast<const unsigned char*>(head->data()));
    if (*frame_size_ > max_frame_bytes) throw runtime_failure("a frame is over 1 GiB");
    input_.reserve(consumed_ + *frame_size_ + tag_bytes);
  }
  const auto frame = open(*frame_size_);
  if (frame) frame_size_.reset();
  return frame;
}

std::string SecureStream::seal(std::string_view head, std::string_view body) {
  const auto size = head.size() + body.size();
  if (size > max_frame_bytes) {
    throw runtime_failure("a message of {} bytes is over the limit of 1 GiB", size);
  }
  std::string frame;
  frame.reserve(sizeof(Word) + size + 2 * tag_bytes);
  const auto seal_last = [&](std::size_t count) {
    frame.append(tag_bytes, '\0');
    auto* bytes = reinterpret_cast<unsigned char*>(frame.data()) + frame.size() - tag_bytes - count;
    const boost::endian::little_uint64_t nonce = sending_.count++;
    ::crypto_aead_chacha20poly1305_encrypt(bytes, nullptr, bytes, count, nullptr, 0, nullptr,
                                           nonce.data(), sending_.key.data());
  };
  frame.append(bytes_of(Word(size)));
  seal_last(sizeof(Word));
  frame.append(head).append(body);
  seal_last(size);
  return frame;
}

}  // namespace bugle::wire
