#pragma once

#include <cstddef>
#include <cstdint>

namespace bugle {

// For a receive.
constexpr int any_source = -1;
constexpr int any_tag = -1;

constexpr std::size_t max_message_bytes = std::size_t{1} << 30;

// What a message says about itself.
struct Envelope {
  int source = 0;
  int tag = 0;
  std::size_t size = 0;
};

// A PSM2 endpoint id, and the fields that it holds.
struct EndpointId {
  std::uint64_t value = 0;
  unsigned version = 0;
  bool shared_memory_only = false;  // then the fields below are 0
  unsigned context = 0;
  unsigned subcontext = 0;
  unsigned lid = 0;
  unsigned subnet = 0;  // the low 16 bits of the GID prefix; 0 in version 1
};

// What a rank has opened on an Omni-Path adapter.
struct HfiContext {
  EndpointId id;
  unsigned unit = 0;
  unsigned port = 0;
  unsigned mtu = 0;  // bytes
};

}  // namespace bugle
