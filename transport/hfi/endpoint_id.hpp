#pragma once

#include <bugle/transport.hpp>
#include <cstdint>

namespace bugle::hfi {

constexpr EndpointId decode_endpoint_id(std::uint64_t value) {
  const auto bits = [value](int first, int count) {
    return static_cast<unsigned>(value >> first & ((std::uint64_t{1} << count) - 1));
  };
  EndpointId id{.value = value, .version = bits(0, 3)};
  // In version 1 this bit is part of the unit's number.
  id.shared_memory_only = id.version >= 2 && bits(3, 1) != 0;
  if (id.shared_memory_only) return id;
  id.subcontext = bits(5, 3);
  id.context = bits(8, 8);
  id.lid = bits(16, id.version >= 2 ? 24 : 16);
  id.subnet = id.version >= 2 ? bits(48, 16) : 0;
  return id;
}

}  // namespace bugle::hfi
