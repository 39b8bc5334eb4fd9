#pragma once

#include <chrono>
#include <string>
#include <string_view>

#include "runtime/wire/messages.hpp"

namespace bugle::streams {

struct PatternValues {
  std::uint32_t job;
  Rank rank;
  std::uint32_t size;
  std::string_view host;
  HostIndex host_index;
  wire::Stream stream;
  std::chrono::seconds elapsed;
};

// Fills in the fields that options::OutputRequest lists. Any other '%' stays as it is.
std::string expand_pattern(std::string_view pattern, const PatternValues& values);

}  // namespace bugle::streams
