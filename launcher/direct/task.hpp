#pragma once

#include "launcher/options/request.hpp"
#include "launcher/timeline.hpp"
#include "runtime/os/this_process.hpp"

// `srun bugle ./app`: every task of the step runs bugle, and each stands for one rank.
namespace bugle::direct {

// Not with a rank count or hosts, in a step of one task, or in an interactive shell.
bool is_task(const options::Request& request, const Environment& environment);

// The first task on each host becomes its daemon, and rank 0's the launcher, whose status is the
// job's. Every task starts its own rank, which so keeps the task's CPUs, environment and streams.
[[noreturn]] void run_task(const options::Request& request, const os::Origin& origin,
                           const launcher::Timeline& timeline);

}  // namespace bugle::direct
