#pragma once

#include <string>
#include <vector>

#include "runtime/error.hpp"
#include "runtime/job/job.hpp"
#include "runtime/os/spawn.hpp"

namespace bugle::ranks {

// One of a job's programs, as found on this host.
struct Program {
  std::string path;
  std::vector<std::string> argv;
  std::string folder;
  Environment environment;

  // The block for one rank, in which `own` overrides the program's. The common part is made once.
  std::string environment_with(const Environment& own);

  std::string common_block;
  std::vector<std::string> overridden;  // the names that common_block leaves out
};

// Searches as a shell would, then in the program's folder as Open MPI does. Throws an Error with
// the job's status if the program or a folder that the user named is missing.
Program locate(const Programs& programs, const App& app, const Environment& login);

// Why a program that was found did not start.
Error spawn_failure(const Program& program, const os::Spawned& spawned);

}  // namespace bugle::ranks
