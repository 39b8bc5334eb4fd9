#pragma once

#include <cstdint>
#include <string>

namespace bugle::simulation {

// Runs the job that the seed describes, and then again with a fault at a random moment. Returns
// what went wrong in either, or nothing.
std::string try_seed(std::uint32_t seed);

}  // namespace bugle::simulation
