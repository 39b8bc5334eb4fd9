#pragma once

#include <rapidcheck.h>

#include <cstdint>
#include <initializer_list>

namespace bugle::tests {

// Both ends are possible, from a property's first case on.
inline std::uint32_t any_between(std::uint32_t least, std::uint32_t most) {
  return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange(least, most + 1));
}

inline bool one_in(std::uint32_t times) { return any_between(1, times) == times; }

template <class T>
T any_of(std::initializer_list<T> choices) {
  return choices.begin()[any_between(0, choices.size() - 1)];
}

}  // namespace bugle::tests
