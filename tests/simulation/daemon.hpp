#pragma once

#include <array>

#include "daemon/overlay/merger.hpp"
#include "tests/simulation/scenario.hpp"

namespace bugle::simulation {

constexpr JobId the_job = 1;
constexpr std::array<const char*, 2> fence_names{"1 pmix 0", "1 pmix 1"};

// What the hosts of one run have in common.
struct World {
  struct Fence {
    std::uint32_t entered = 0;
    Time last_in{};
    Time last_out{};
  };

  const Scenario& scenario;
  Cluster cluster;
  overlay::Participants everyone;
  std::array<Fence, fence_names.size()> fences{};
  Outcome outcome{};
};

// A model of bugle::Daemon, with its branches and its ranks.
class Daemon {
 public:
  Daemon(World& world, DaemonId self, const overlay::Router::Deliver& launcher);

  void start(const wire::Boot& boot);
  void fail_a_rank();

 private:
  enum class Ranks { unborn, running, gone };

  void dispatch(DaemonId source, wire::Message message);
  void start_branch(wire::DaemonRange branch, const wire::Boot& boot);
  void say_hello();
  void on_reports(wire::Reports reports);
  void on_closed(DaemonId neighbour, bool is_boot_link);
  void set_alarm(Time delay);
  void lose(DaemonId daemon);
  void pass_up(const wire::Lost& lost);

  void on_launch();
  void on_ranks_started();
  void on_terminate();
  void work_then(Task task);
  void enter_fence(std::size_t number);
  void succeed();
  void finish(std::vector<Rank> interrupted);
  void report(wire::Message message) { host_.router.send(root_daemon, std::move(message)); }
  bool suffers(Fault fault) const;
  Rank first_rank() const { return host_.self() * world_.scenario.ranks_per_host; }

  World& world_;
  Host& host_;
  const Costs& costs_;
  overlay::Router::Deliver launcher_;
  overlay::Merger merger_;
  std::uint64_t alarms_ = 0;
  std::set<DaemonId> awaited_;
  bool is_started_ = false;
  bool has_broken_link_ = false;
  bool is_doomed_ = false;
  Ranks ranks_ = Ranks::unborn;
};

}  // namespace bugle::simulation
