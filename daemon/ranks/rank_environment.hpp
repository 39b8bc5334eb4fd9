#pragma once

#include "daemon/ranks/session.hpp"
#include "runtime/job/share.hpp"
#include "runtime/job/survey.hpp"

namespace bugle::ranks {

// Adds what every rank of one program gets on this host: the hints, and what the MPI libraries
// expect of a launcher. A setting that the user or the site made stays.
void add_program_variables(Environment& environment, const Share& share, std::uint32_t app,
                           const Session& session, const LibraryFiles& library);

// Adds who one rank is, in Bugle's, Open MPI's and Hydra's words.
void add_rank_variables(Environment& environment, const Share& share, std::uint32_t local_rank,
                        int pmi_fd);

}  // namespace bugle::ranks
