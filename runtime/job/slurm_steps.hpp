#pragma once

#include <cstdint>

namespace bugle {

// From here up, Slurm's step ids stand for the batch script, salloc's shell and their like.
constexpr std::uint32_t first_special_step = 0xfffffff0;

}  // namespace bugle
