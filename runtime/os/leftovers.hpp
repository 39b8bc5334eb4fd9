#pragma once

#include <sys/types.h>

#include <filesystem>
#include <set>

// What libpsm2 and libfabric's shm provider leave in /dev/shm when their process is killed. The
// names tell nothing of the job, but each file tells which process made it.
namespace bugle::os {

// Whether this user owns it. A link is not followed.
bool is_own_file(const std::filesystem::path& file);

// Notes in a session's folder that this process is the job's.
void claim_process(const std::filesystem::path& session, pid_t pid);
std::set<pid_t> claimed_processes(const std::filesystem::path& session);

// Removes this user's files that one of `processes` made, unless its id now belongs to a process
// other than the caller.
void remove_leftovers(const std::set<pid_t>& processes,
                      const std::filesystem::path& folder = "/dev/shm");

}  // namespace bugle::os
