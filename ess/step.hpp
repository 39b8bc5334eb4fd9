#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "ess/starter.hpp"

// A Slurm step, as its tasks' variables describe it. It holds whichever plugin srun uses.
namespace bugle::ess {

// Batch scripts and salloc's shell have many of a step's variables, and are none.
bool is_in_step(const Environment& environment);

// Whether srun started this very process, so that any launcher's variables are an outer job's.
bool is_task_itself(const Environment& environment);

// Whether `name`, which ends in ".STEP", was given by a step that encloses this one.
bool is_of_outer_step(const Environment& environment, std::string_view name);

std::string_view step_size_variable(const Environment& environment);

// Deals `plane` ranks at a time to each host in turn, until each has its count of tasks.
std::vector<HostIndex> deal(std::span<const std::uint32_t> tasks_of_host, std::uint32_t plane);

Place place_in_step(const mca::Settings& settings, const Environment& environment);

}  // namespace bugle::ess
