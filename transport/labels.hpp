#pragma once

#include "transport/wire.hpp"

namespace bugle::transport {

// A label is the source, a bit for the endpoint's own messages, and the tag.
constexpr int source_shift = 32;
constexpr Label own_bit = Label{1} << 31;
constexpr Label tag_bits = own_bit - 1;
constexpr Label source_bits = Label{0xffffff} << source_shift;
constexpr Label barrier_tag = own_bit;
constexpr Label closing_tag = own_bit | 1;

constexpr Label label_of(Label source, Label tag) { return source << source_shift | tag; }

inline Envelope envelope_of(const Operation& operation) {
  return {static_cast<int>((operation.label & source_bits) >> source_shift),
          static_cast<int>(operation.label & tag_bits), operation.size};
}

}  // namespace bugle::transport
