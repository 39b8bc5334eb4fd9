#pragma once

#include <algorithm>
#include <initializer_list>
#include <memory>

#include "launcher/rmaps/mapper.hpp"
#include "runtime/mca/framework.hpp"

namespace bugle::rmaps {

// A component is a pure function. Hosts that share one of its layouts have the same topology.
struct Mapper {
  Placement (*place)(const Problem&);
};

inline constexpr mca::Framework<Mapper, Mapping> framework{"rmaps",
                                                           "Decides which rank runs where."};

// The offer of a component that serves some kinds of mapping.
inline mca::Offer<Mapper> offer(Mapper mapper, const Mapping& mapping,
                                std::initializer_list<Mapping::By> served, const char* needs) {
  if (std::ranges::count(served, mapping.by) == 0) return mca::Unavailable{needs};
  return std::make_unique<Mapper>(mapper);
}

}  // namespace bugle::rmaps
