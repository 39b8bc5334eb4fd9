#pragma once

#include "daemon/ranks/session.hpp"
#include "runtime/job/share.hpp"
#include "runtime/job/survey.hpp"

namespace bugle::ranks {

struct HostFacts {
  const Session& session;
  const Hardware& hardware;
  const LibraryFiles& library;
  std::string topology_file;  // for a library that would otherwise discover it again in each rank
};

// Adds what every rank of one program gets on this host: the hints, and what the MPI libraries
// expect of a launcher. A setting that the user or the site made stays.
void add_program_variables(Environment& environment, const Share& share, std::uint32_t app,
                           const HostFacts& host);

// Who one rank is, in the words of Bugle, Open MPI, Hydra and PMIx, and what its seat gives it.
Environment rank_variables(const Share& share, std::uint32_t local_rank,
                           const Environment& program);

}  // namespace bugle::ranks
