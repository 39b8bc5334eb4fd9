#pragma once

#include <cstdint>
#include <initializer_list>

namespace bugle {

// Bit N - 1 stands for signal N, as in /proc.
using SignalMask = std::uint64_t;

constexpr SignalMask mask_of(std::initializer_list<int> signals) {
  SignalMask mask = 0;
  for (const int signal : signals) mask |= SignalMask{1} << (signal - 1);
  return mask;
}

// What a program started from the user's shell would inherit, and so a rank does on any host.
struct Heritage {
  std::uint32_t umask = 0;
  std::uint64_t stack_limit = 0;
  std::uint64_t core_limit = 0;
  SignalMask ignored_signals = 0;
  SignalMask blocked_signals = 0;
};

}  // namespace bugle
