#include "daemon/ranks/outcomes.hpp"

#include <sys/wait.h>

#include <algorithm>
#include <functional>

#include "runtime/job/departures.hpp"

namespace bugle::ranks {
namespace {

using enum pmi::WireUp::Stage;

constexpr std::chrono::seconds heirs_time_to_join{10};
constexpr std::chrono::seconds look_interval{1};

// A mere fork of the rank has its libraries too, but did not join.
bool is_mpi_program_of(Rank rank, const os::Process& process) {
  return !process.is_mere_fork &&
         value_of(os::variables_of(process.pid).value_or(Environment{}), "BUGLE_RANK") ==
             std::to_string(rank) &&
         (os::has_loaded(process.pid, "libmpi") || os::has_loaded(process.pid, "libpmix"));
}

}  // namespace

void Outcomes::on_exited(Rank rank, int wait_status) {
  if (wait_status != 0 || !has_heir(rank)) return judge(rank, wait_status);
  heirs_.try_emplace(rank, job_.services.loop);
  watch_heir(rank, {});
}

// Its siblings may hold the socket too, and then only a look shows that it has died.
void Outcomes::watch_heir(Rank rank, std::chrono::seconds waited) {
  heirs_.at(rank).start(look_interval, [this, rank, so_far = waited + look_interval] {
    auto& wire_up = job_.wire_up;
    const auto stage = wire_up.stage_of(rank);
    if (stage == outside && so_far == heirs_time_to_join) judge(rank, 0);
    if (stage == joined && !runs_mpi_program(rank) && wire_up.last_stage(rank, true) == joined) {
      return on_heir_ended(rank);
    }
    watch_heir(rank, so_far);
  });
}

bool Outcomes::has_heir(Rank rank) {
  auto& wire_up = job_.wire_up;
  const auto stage = wire_up.last_stage(rank, true);
  if (!wire_up.is_socket_held(rank)) return false;
  return stage == outside || (stage == joined && runs_mpi_program(rank));
}

// A search reads all of /proc, so the one that was found last is tried first.
bool Outcomes::runs_mpi_program(Rank rank) {
  auto& known = mpi_programs_[rank];
  if (const auto last = os::read_process(known); last && is_mpi_program_of(rank, *last))
    return true;
  const auto processes = job_.keeper.descendants();
  const auto found = std::ranges::find_if(processes, std::bind_front(is_mpi_program_of, rank));
  known = found == processes.end() ? 0 : found->pid;
  return known != 0;
}

void Outcomes::on_heir_ended(Rank rank) {
  if (heirs_.erase(rank) > 0) judge(rank, 0);
}

bool Outcomes::has_joined_heir() const {
  return std::ranges::any_of(
      heirs_, [this](const auto& heir) { return job_.wire_up.stage_of(heir.first) == joined; });
}

void Outcomes::judge_heirs() {
  for (const auto& [rank, patience] : std::exchange(heirs_, {})) judge(rank, 0);
}

void Outcomes::judge(Rank rank, int wait_status) {
  const auto stage = job_.wire_up.last_stage(rank, wait_status == 0);
  // Then its end is no news.
  if (stage == aborted || job_.groups.was_terminated(rank)) return;
  if (WIFSIGNALED(wait_status)) {
    fail({id(), rank, wire::Cause::signalled, WTERMSIG(wait_status), "", stage == joined});
  } else if (WEXITSTATUS(wait_status) != 0) {
    fail({id(), rank, wire::Cause::exited, WEXITSTATUS(wait_status), "", stage == joined});
  } else if (stage == joined) {
    fail({id(), rank, wire::Cause::unfinalized, 0, "", true});
  } else if (stage == finalized && !goes_on()) {
    job_.wire_up.on_left(rank);
  }
  if (stage == outside && (wait_status == 0 || goes_on()) &&
      !std::exchange(reported_absence_, true)) {
    job_.streams.drain(rank);
    job_.services.router.send(root_daemon, wire::RankAbsent{id(), rank});
  }
}

void Outcomes::on_awaited_in_vain(Rank rank) {
  const auto& running = job_.groups.running();
  if (job_.groups.terminating() || (running.empty() && heirs_.empty())) return;
  fail(running.empty() ? heirs_.begin()->first : running.begin()->first,
       {EXIT_FAILURE, waits_in_vain_for(rank)});
}

// Of each cause, only a host's first failure can matter to a job that it ends. The rank's last
// words go ahead of the news.
void Outcomes::fail(wire::RankFailed failure) {
  const bool ends_job = !goes_on() || !wire::is_death(failure.cause);
  if (ends_job && !fatal_causes_.insert(failure.cause).second) return;
  job_.streams.drain(failure.rank);
  job_.services.router.send(root_daemon, std::move(failure));
}

void Outcomes::fail(Rank rank, const Error& error) {
  fail({id(), rank, wire::Cause::described, error.status(), error.what()});
}

}  // namespace bugle::ranks
