#pragma once

#include "launcher/options/draft.hpp"

namespace bugle::options {

// Fills in the `variables` and `inherit_environment` of a program's request. `foreign` holds the
// MPI library's parameters.
void settle_variables(ProgramDraft& program, const Draft& draft, const mca::Settings& foreign);

}  // namespace bugle::options
