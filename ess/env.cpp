// Any script can start a job: it sets BUGLE_RANK and its kin, and the ranks meet in a folder.

#include "ess/folder/exchange.hpp"
#include "ess/step.hpp"
#include "ess/variables.hpp"

namespace bugle::ess {
namespace {

std::optional<Place::Seat> read_seat(const Environment& environment, const Place& place) {
  if (!environment.contains("BUGLE_LOCAL_RANK") && !environment.contains("BUGLE_LOCAL_SIZE")) {
    return std::nullopt;
  }
  const Place::Seat seat{read_index(environment, "BUGLE_LOCAL_RANK", "BUGLE_LOCAL_SIZE"),
                         read_size(environment, "BUGLE_LOCAL_SIZE")};
  if (seat.local_size > place.size)
    throw contradiction(environment, "BUGLE_LOCAL_SIZE", "BUGLE_SIZE");
  // The neighbours before and after this rank must fit into the job.
  if (seat.local_rank > place.rank || seat.local_size - seat.local_rank > place.size - place.rank) {
    throw contradiction(environment, "BUGLE_LOCAL_RANK", "BUGLE_RANK");
  }
  return seat;
}

Start start(const mca::Settings& settings, const Environment& environment) {
  // The namespace is the name of a job that bugle started.
  const auto* job = environment.contains("BUGLE_JOB") ? "BUGLE_JOB" : "PMIX_NAMESPACE";
  Place place{.job = value_of(environment, job),
              .rank = read_index(environment, "BUGLE_RANK", "BUGLE_SIZE"),
              .size = read_size(environment, "BUGLE_SIZE"),
              .host = this_host()};
  place.seat = read_seat(environment, place);
  return {place, folder::exchange(settings, environment, place)};
}

mca::Offer<Starter> open(const mca::Settings&, const Context& context) {
  const auto& environment = context.environment;
  if (environment.contains(added_variables) && is_task_itself(environment)) {
    return mca::Unavailable{"BUGLE_RANK is that of the rank that ran srun"};
  }
  if (environment.contains("BUGLE_RANK") || environment.contains("BUGLE_SIZE"))
    return offer(&start);
  return mca::Unavailable{"BUGLE_RANK is not set"};
}

const mca::Component component{
    framework, "env", 50, "Reads BUGLE_RANK and its kin; ranks meet in a shared folder.", &open};

}  // namespace
}  // namespace bugle::ess
