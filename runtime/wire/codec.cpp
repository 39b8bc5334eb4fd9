#include "runtime/wire/codec.hpp"

#include <sodium.h>

#include "runtime/wire/archive.hpp"

namespace bugle::wire {

std::string encode(const Message& message) { return to_bytes(message); }

Message decode(std::string_view bytes) { return from_bytes<Message>(bytes); }

std::string digest(const Topology& topology) {
  const auto bytes = to_bytes(topology);
  std::array<unsigned char, crypto_generichash_BYTES_MIN> hash{};
  ::crypto_generichash(hash.data(), hash.size(),
                       reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size(), nullptr,
                       0);
  return {hash.begin(), hash.end()};
}

}  // namespace bugle::wire
