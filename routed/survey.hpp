#pragma once

#include <cstdint>

#include "routed/routing.hpp"

namespace bugle::routed {

struct Survey {
  std::uint32_t max_hops = 0;
  std::uint32_t max_links = 0;  // the other daemons that one sends to or hears from directly
  std::uint32_t examined = 0;   // daemons; where that is not all, the maxima are lower bounds
};

// About a second's work.
constexpr std::uint64_t default_max_routes = std::uint64_t{1} << 24;

// Follows the routes from every daemon to as many daemons as `max_routes` allows, and counts the
// links of those. No daemon may be dead.
Survey survey(const Routing& routing, std::uint64_t max_routes = default_max_routes);

}  // namespace bugle::routed
