#include "daemon/ranks/local_job.hpp"

#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "daemon/ranks/examination.hpp"
#include "daemon/ranks/rank_environment.hpp"
#include "runtime/text/words.hpp"

namespace bugle::ranks {
namespace {

// Enough to keep the keeper busy, and few enough that a failure stops the launch early.
constexpr std::uint32_t max_starting = 32;
// Orders must fit the keeper's socket, or an exec that hangs would block this loop too.
constexpr std::size_t max_bytes_starting = 96 << 10;

constexpr std::chrono::seconds straggler_grace{2};

}  // namespace

LocalJob::LocalJob(const Services& services, Share share)
    : services_(services),
      share_(std::move(share)),
      id_(share_.job().id),
      streams_(services.loop, services.router, share_),
      wire_up_(services, share_, services.keeper.session().make_folder(std::to_string(id_)),
               {[this](Rank rank) { on_first_joined(rank); },
                [this](wire::RankFailed failure) { outcomes_.fail(std::move(failure)); },
                std::bind_front(&LocalJob::on_spawning, this),
                [this](Rank rank) { outcomes_.on_heir_ended(rank); },
                [this](Rank rank) {
                  if (!finished_) outcomes_.on_awaited_in_vain(rank);
                }}),
      groups_(services.loop, services.keeper),
      outcomes_({services_, share_, services.keeper, groups_, wire_up_, streams_}) {
  // All are found before any is started.
  for (const auto rank : share_.ranks()) {
    try {
      program_for(rank);
    } catch (const Error& error) {
      outcomes_.fail(rank, error);
      break;
    }
  }
}

Program& LocalJob::program_for(Rank rank) {
  const auto number = share_.app_of(rank);
  if (const auto known = programs_.find(number); known != programs_.end()) return known->second;
  const auto& app = share_.job().programs.apps[number];
  auto program = locate(share_.job().programs, app, services_.login);
  if (program.folder != app.folder) {
    report(wire::Note{
        id_, fmt::format("there is no {}, so the ranks start in {}", app.folder, program.folder)});
  }
  const auto users = program.environment;
  for (auto& [name, value] : wire_up_.variables()) program.environment[name] = value;

  program.environment["PWD"] = program.folder;
  const auto& library = services_.survey.libraries.at(number);
  add_program_variables(program.environment, share_, number,
                        {services_.keeper.session(), services_.survey.hardware, library,
                         library.is_mpich_on_hwloc2 ? wire_up_.topology_file() : ""});
  if (share_.job().input == InputMode::tasks) {
    // A task has an environment of its own, and needs only what is new.
    std::erase_if(program.environment, [&](const auto& entry) {
      const auto before = users.find(entry.first);
      return before != users.end() && before->second == entry.second;
    });
  }
  return programs_[number] = std::move(program);
}

void LocalJob::start_more() {
  while (!finished_ && !pauses_starting_ && !outcomes_.is_fatal() && !groups_.terminating() &&
         starting_ < max_starting && starting_ * order_bytes_ < max_bytes_starting &&
         ordered_ < share_.ranks().size()) {
    try {
      start(ordered_);
      ++ordered_;
      ++starting_;
    } catch (const Error& error) {
      outcomes_.fail(share_.ranks()[ordered_], error);
    }
  }
  finish_if_done();
}

void LocalJob::start(std::uint32_t local_rank) {
  const auto rank = share_.ranks()[local_rank];
  auto& program = program_for(rank);
  auto& parent = services_.keeper.parent_of(local_rank);
  auto own = rank_variables(share_, local_rank, program.environment);
  own["PMI_FD"] = std::to_string(parent.pmi_fd());
  const auto environment = program.environment_with(own);
  order_bytes_ = std::max(order_bytes_, environment.size());

  // Before the order: GCC 12 destroys a nested aggregate twice if a later member throws.
  auto descriptors = streams_.open(rank);
  descriptors.back() = wire_up_.open_socket(rank);
  Order order{
      {program.path, program.argv, environment, program.folder, share_.job().heritage,
       share_.layout().seats.at(local_rank).cpus, shares_terminal_with(rank) ? ::getpgrp() : 0},
      std::move(descriptors)};
  if (share_.job().may_be_traced) order.command.debugger = ::getpid();
  // The key that asks the launcher about the job must not end one of its ranks.
  if (shares_terminal_with(rank) && share_.size() > 1)
    order.command.heritage.ignored_signals |= mask_of({SIGQUIT});

  parent.spawn(order, {[this, rank](const auto& spawned) { on_spawned(rank, spawned); },
                       [this, rank](int wait_status) {
                         WIFSTOPPED(wait_status) ? on_stopped(rank, WSTOPSIG(wait_status))
                                                 : on_exited(rank, wait_status);
                       }});
}

void LocalJob::on_spawned(Rank rank, const os::Spawned& spawned) {
  --starting_;
  if (spawned.error != 0) {
    outcomes_.fail(rank, spawn_failure(program_for(rank), spawned));
  } else {
    groups_.add(rank, spawned.pid);
    unclaimed_.push_back(spawned.pid);
    if (any_joined_) claim_processes();
    if (rank == share_.ranks().back()) report(wire::HostStarted{id_});
  }
  start_more();
}

// A rank can be well under way before its keeper has reported its start.
void LocalJob::catch_up() {
  const bool was_paused = std::exchange(pauses_starting_, true);
  services_.keeper.await_starts();
  pauses_starting_ = was_paused;
}

void LocalJob::on_first_joined(Rank rank) {
  services_.keeper.session().claim_shared_memory(share_.job().name);
  any_joined_ = true;
  claim_processes();
  report(wire::RankJoined{id_, rank});
}

// Open MPI hands on all of its variables, but those that Bugle added fit only this job and host.
void LocalJob::on_spawning(Rank rank, wire::Spawn& spawn) {
  spawn.parents_program = share_.app_of(rank);
  const auto& given = program_for(rank).environment;
  for (const auto& name : text::split(value_of(given, added_variables), ",")) {
    for (auto& program : spawn.programs) {
      const bool is_changed =
          given.contains(name) && given.at(name) != value_of(program.variables, name);
      if (!is_changed) program.variables.erase(name);
    }
  }
}

// Only a job that wires up opens endpoints, so no other pays for this.
void LocalJob::claim_processes() {
  for (const auto pid : std::exchange(unclaimed_, {}))
    services_.keeper.session().claim_process(pid);
}

// Nothing would ever wake a rank that was stopped for using the terminal.
void LocalJob::on_stopped(Rank rank, int signal) {
  if ((signal != SIGTTIN && signal != SIGTTOU) || shares_terminal_with(rank) ||
      groups_.terminating())
    return;
  outcomes_.fail(
      rank, {status::by_signal(signal),
             "it tried to use the terminal, which only the rank with standard input may, in the "
             "foreground"});
}

void LocalJob::on_exited(Rank rank, int wait_status) {
  groups_.remove(rank);
  outcomes_.on_exited(rank, wait_status);
  finish_if_done();
}

void LocalJob::on(DaemonId /*source*/, const wire::SignalRanks& order) {
  catch_up();
  groups_.signal(order.signal, order.from_terminal);
  if (order.signal == SIGTSTP || order.signal == SIGCONT)
    pauses_starting_ = order.signal == SIGTSTP;
  start_more();
}

void LocalJob::on(DaemonId /*source*/, const wire::Terminate& order) {
  catch_up();
  if (finished_) return;
  if (!groups_.terminating()) {
    for (const auto& [rank, pid] : groups_.running()) interrupted_.push_back(rank);
  }
  stragglers_.reset();
  stack_traces_.reset();  // a rank that gdb holds cannot end
  const bool have_it = order.from_scheduler && services_.router.self() != root_daemon;
  groups_.terminate(have_it ? SIGCONT : order.signal, std::chrono::milliseconds(order.grace_ms),
                    order.from_terminal);
  wire_up_.release_aborted();
  finish_if_done();
}

void LocalJob::on(DaemonId /*source*/, const wire::StateWanted& order) {
  catch_up();
  auto found = examine(id_, groups_.running(), services_.keeper.descendants(), wire_up_);
  start_more();
  if (!order.with_stacks || found.at_work.empty()) return report(std::move(found.state));
  stack_traces_.emplace(services_.loop, std::move(found.at_work),
                        programs_.begin()->second.environment,
                        [this, state = std::move(found.state)](StackTraces::Stacks stacks) mutable {
                          state.stacks = std::move(stacks);
                          report(std::move(state));
                        });
}

// MPICH looks for the dead when it gets SIGUSR1, which would kill a program that does not catch it.
void LocalJob::on_rank_gone(const RankOfJob& gone) {
  wire_up_.on_rank_gone(gone);
  if (gone.job != share_.job().name) return;
  catch_up();
  for (const auto& [rank, pid] : groups_.running()) {
    const auto process = wire_up_.speaks_pmi(rank) ? os::read_process(pid) : std::nullopt;
    if (process && (process->caught_signals & mask_of({SIGUSR1})) != 0) ::kill(pid, SIGUSR1);
  }
  start_more();
}

void LocalJob::on_keeper_lost(const Error& error) {
  if (finished_) return;
  outcomes_.fail(share_.ranks().front(), error);
  for (const auto& [rank, pid] : groups_.running()) ::kill(-pid, SIGKILL);
  finish();
}

void LocalJob::finish() {
  abandon();
  streams_.drain_all();
  services_.keeper.retire([this] {
    report(wire::HostFinished{id_, interrupted_, wire_up_.departure()});
  });
}

void LocalJob::abandon() {
  finished_ = true;
  outcomes_.forget_heirs();
  stragglers_.reset();
  groups_.forget();
}

void LocalJob::finish_if_done() {
  const bool more_to_start =
      ordered_ < share_.ranks().size() && !outcomes_.is_fatal() && !groups_.terminating();
  if (finished_ || more_to_start || starting_ > 0 || groups_.any_running()) return;
  if (services_.keeper.childless()) {
    outcomes_.judge_heirs();
    finish();
  } else if (!stragglers_ && !groups_.terminating()) {
    if (shares_terminal(share_.job().input)) report(wire::RanksExited{id_});
    stragglers_.emplace(services_.loop, services_.keeper, streams_.window(),
                        Stragglers::Events{[this](const std::string& text) {
                                             report(wire::Note{id_, text});
                                           },
                                           [this] { groups_.terminate(SIGTERM, straggler_grace); },
                                           [this] { return outcomes_.has_joined_heir(); }});
  }
}

}  // namespace bugle::ranks
