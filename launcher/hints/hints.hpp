#pragma once

#include <vector>

#include "runtime/job/environment.hpp"
#include "runtime/job/survey.hpp"
#include "runtime/mca/settings.hpp"

namespace bugle::hints {

// What is known of the hosts that have ranks, and of the programs that each of them runs.
struct Evidence {
  std::vector<Hardware> hardware;
  std::vector<LibraryFiles> libraries;
  std::vector<Environment> environments;  // the user's, for each program
  bool on_one_host = false;
};

// Variables, for every rank of the job, that stop its MPI library probing for hardware that no
// host has. They only exclude, and give way to any sign of a choice by the user or the site.
Environment choose(const Evidence& evidence, const mca::Settings& settings);

}  // namespace bugle::hints
