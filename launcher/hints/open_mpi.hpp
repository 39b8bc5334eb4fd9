#pragma once

#include "runtime/job/environment.hpp"
#include "runtime/job/survey.hpp"

namespace bugle::hints {

// Both by Open MPI's own parameter names.
struct OpenMpiSettings {
  Environment from_files;
  Environment from_variables;
  Environment environment = {};  // the user's, for what UCX and libfabric are told directly
  bool on_one_host = false;
};

// The OMPI_MCA_ variables, without that prefix.
Environment open_mpi_variables(const Environment& environment);

bool asks_for_ucx(const Environment& parameters, bool on_one_host);

// OMPI_MCA_ variables that lengthen the files' exclusion lists. Exclusions suit every version,
// since Open MPI does not mind an excluded component that it never had.
Environment open_mpi_exclusions(const OpenMpiSettings& settings, const Hardware& hardware);

}  // namespace bugle::hints
