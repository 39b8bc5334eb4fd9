#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "runtime/error.hpp"

// Numbers and strings of any bytes, one after another, in the same form on every host.
namespace bugle::ess {

constexpr std::size_t packed_number_bytes = 8;

inline void pack_number(std::string& bytes, std::uint64_t number) {
  for (std::size_t byte = 0; byte < packed_number_bytes; ++byte, number >>= 8) {
    bytes += static_cast<char>(number);
  }
}

inline void pack(std::string& bytes, std::string_view text) {
  pack_number(bytes, text.size());
  bytes += text;
}

inline std::string_view take(std::string_view& bytes, std::uint64_t count) {
  if (count > bytes.size()) throw runtime_failure("the values of another rank arrived cut short");
  const auto taken = bytes.substr(0, count);
  bytes.remove_prefix(count);
  return taken;
}

inline std::uint64_t unpack_number(std::string_view& bytes) {
  std::uint64_t number = 0;
  int shift = -8;
  for (const unsigned char byte : take(bytes, packed_number_bytes)) {
    number |= std::uint64_t{byte} << (shift += 8);
  }
  return number;
}

inline std::string_view unpack(std::string_view& bytes) {
  return take(bytes, unpack_number(bytes));
}

}  // namespace bugle::ess
