#pragma once

#include <string>
#include <vector>

#include "runtime/job/environment.hpp"
#include "runtime/job/survey.hpp"
#include "runtime/os/network.hpp"

namespace bugle::ranks {

// An address that several hosts have, such as docker0's, leads a rank back to its own host. These
// variables keep the MPI libraries off it, unless the user or the site has chosen interfaces.
Environment avoid_addresses(const std::vector<std::string>& shared,
                            const std::vector<os::Interface>& interfaces, const Hardware& hardware,
                            const LibraryFiles& library, const Environment& users);

}  // namespace bugle::ranks
