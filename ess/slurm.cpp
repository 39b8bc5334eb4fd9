// A task of srun --mpi=none: Slurm says who it is, and the ranks meet in a folder.

#include <unistd.h>

#include "ess/folder/exchange.hpp"
#include "ess/step.hpp"
#include "ess/variables.hpp"

namespace bugle::ess {
namespace {

// Job ids come round again: after a requeue, and on another cluster with the same home folders.
std::string occasion(const Environment& environment) {
  return fmt::format(".{}.{}.{}", value_of(environment, "SLURM_CLUSTER_NAME"),
                     value_of(environment, "SLURM_SRUN_COMM_HOST"),
                     value_of(environment, "SLURM_RESTART_COUNT"));
}

// Takes the place of this process, which is about to exit.
void cancel(const std::string& step) {
  ::execlp("scancel", "scancel", "--signal=KILL", step.c_str(), nullptr);
  throw runtime_failure("cannot run scancel to end step {}; end it by hand", step);
}

Start start(const mca::Settings& settings, const Environment& environment) {
  const auto place = place_in_step(settings, environment);
  const auto step =
      value_of(environment, "SLURM_JOB_ID") + '.' + value_of(environment, "SLURM_STEP_ID");
  return {place, folder::exchange(settings, environment, place,
                                  {occasion(environment), [step] { cancel(step); }})};
}

// The variable of a launcher that runs inside the step, and whose ranks are not Slurm's tasks.
std::string_view sign_of_inner_launcher(const Environment& environment) {
  if (is_task_itself(environment)) return "";
  for (const auto* name : {"OMPI_COMM_WORLD_SIZE", "MPI_LOCALNRANKS"}) {
    if (environment.contains(name)) return name;
  }
  return "";
}

mca::Offer<Starter> open(const mca::Settings&, const Context& context) {
  const auto& environment = context.environment;
  if (!is_in_step(environment)) return mca::Unavailable{"SLURM_STEP_ID names no step of srun"};
  const auto sign = sign_of_inner_launcher(environment);
  if (sign.empty()) return offer(&start);
  return mca::Unavailable{quote(environment, sign) + " shows a launcher inside the step"};
}

const mca::Component component{framework, "slurm", 40,
                               "Reads a Slurm step's variables; ranks meet in a shared folder.",
                               &open};

}  // namespace
}  // namespace bugle::ess
