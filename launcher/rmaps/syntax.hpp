#pragma once

#include <string>

#include "launcher/rmaps/policy.hpp"

namespace bugle::rmaps {

// An option's value, and how an error names it.
struct Typed {
  std::string value;
  std::string origin;
};

// Each sets only what the value says. Words may be in any case, and cut short while unambiguous.
void parse_map_by(const Typed& typed, Policy& policy);
void parse_rank_by(const Typed& typed, Policy& policy);
void parse_bind_to(const Typed& typed, Policy& policy);
void parse_cpu_set(const Typed& typed, Policy& policy);

}  // namespace bugle::rmaps
