#pragma once

#include <optional>
#include <vector>

#include "daemon/pmi/wire_up.hpp"
#include "daemon/ranks/keeper.hpp"
#include "daemon/ranks/outcomes.hpp"
#include "daemon/ranks/process_groups.hpp"
#include "daemon/ranks/program.hpp"
#include "daemon/ranks/rank_streams.hpp"
#include "daemon/ranks/stack_traces.hpp"
#include "daemon/ranks/stragglers.hpp"
#include "runtime/job/survey.hpp"

namespace bugle::ranks {

struct Services : pmi::Services {
  Keeper& keeper;
  const Environment& login;
  const Survey& survey;
};

// One job's ranks on this host, from their start to the host's last report. It only reports:
// what a failure means for the job is for the launcher to say.
class LocalJob {
 public:
  LocalJob(const Services& services, Share share);

  void start_more();

  void on(DaemonId, const wire::SignalRanks& order);
  void on(DaemonId, const wire::Terminate& order);
  void on(DaemonId, const wire::Input& input) { streams_.on_input(input); }
  void on(DaemonId, const wire::OutputWritten& news) { streams_.on_output_written(news.bytes); }
  void on(DaemonId asker, const wire::KeysWanted& ask) { wire_up_.on_keys_wanted(asker, ask.rank); }
  void on(DaemonId, const wire::StateWanted& order);
  void on(DaemonId, const wire::RankLeft& news) { wire_up_.on_left(news.departure); }
  void on_rank_gone(const RankOfJob& gone);
  void on_keeper_lost(const Error& error);

  void finish_if_done();

  // The keeper is about to end everything, after which its ranks' pids mean nothing.
  void abandon();

 private:
  Program& program_for(Rank rank);
  void start(std::uint32_t local_rank);
  void on_spawned(Rank rank, const os::Spawned& spawned);
  void catch_up();
  bool shares_terminal_with(Rank rank) const {
    return shares_terminal(share_.job().input) && rank == share_.job().input_rank;
  }
  void on_stopped(Rank rank, int signal);
  void on_first_joined(Rank rank);
  void on_spawning(Rank rank, wire::Spawn& spawn);
  void claim_processes();
  void finish();
  void on_exited(Rank rank, int wait_status);
  void report(wire::Message message) { services_.router.send(root_daemon, std::move(message)); }

  Services services_;
  Share share_;
  JobId id_;
  RankStreams streams_;
  pmi::WireUp wire_up_;
  ProcessGroups groups_;
  Outcomes outcomes_;
  std::map<std::uint32_t, Program> programs_;
  std::optional<Stragglers> stragglers_;
  std::optional<StackTraces> stack_traces_;
  std::uint32_t ordered_ = 0;
  std::uint32_t starting_ = 0;
  std::size_t order_bytes_ = 0;
  std::vector<Rank> interrupted_;
  std::vector<pid_t> unclaimed_;
  bool pauses_starting_ = false;
  bool any_joined_ = false;
  bool finished_ = false;
};

}  // namespace bugle::ranks
