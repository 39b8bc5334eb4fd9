#pragma once

#include <cstddef>
#include <functional>

namespace bugle::fabric {

// Told of each step of a long task.
using Progress = std::function<void(std::size_t done, std::size_t total)>;

inline void no_progress(std::size_t /*done*/, std::size_t /*total*/) {}

}  // namespace bugle::fabric
