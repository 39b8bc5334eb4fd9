#pragma once

namespace bugle::launcher {

// An MPICH program that was started with no launcher runs "mpiexec -pmi_args PORT ..." in order to
// spawn, and that may be a link to Bugle. For such a call, this process becomes the next mpiexec.
void pass_on_singletons_call(char** argv);

}  // namespace bugle::launcher
