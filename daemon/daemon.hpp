#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <vector>

#include "daemon/overlay/allgather.hpp"
#include "daemon/overlay/merger.hpp"
#include "daemon/overlay/mesh.hpp"
#include "daemon/plm/branches.hpp"
#include "daemon/ranks/local_job.hpp"
#include "daemon/survey/surveyor.hpp"
#include "runtime/os/signals.hpp"

namespace bugle {

// One host's daemon: it starts its branch of the others, relays for them, and runs the ranks of
// any number of jobs. Daemon 0 lives inside the launcher; the rest are bugled.
class Daemon {
 public:
  struct Setup {
    DaemonId self = root_daemon;
    DaemonId starter = root_daemon;
    wire::Key key{};
    // In a direct launch: the tasks of this host and, for daemon 0, the port that the others call.
    ranks::Tasks tasks = {};
    std::optional<overlay::Port> port = {};
  };

  // Gets what is meant for the launcher. Only daemon 0 has one.
  using Launcher = std::function<void(DaemonId source, wire::Message)>;

  // From here on, shut_down() must be called.
  Daemon(os::Loop& loop, const os::Origin& origin, Setup setup, wire::Boot boot, Launcher launcher);

  // Ends with a Hello to the launcher. `uplink` is the boot link to this daemon's starter.
  void start(overlay::Link* uplink);

  overlay::Router& router() { return router_; }

  // For daemons other than 0: these tell the launcher.
  void on_signal(int signal, bool by_scheduler);
  void give_up(const std::string& reason);

  // Returns when no process or file is left, here or on the hosts that this daemon started. The
  // process then exits without unwinding, since OpenPMIx's threads live as long as it does.
  void shut_down();

 private:
  void receive(DaemonId source, wire::Message message);
  void dispatch(DaemonId source, wire::Message message);
  void say_hello();
  void on_reports(wire::Reports reports);
  void on_launch(Job job);
  void on_link_broken(DaemonId neighbour);
  void pass_up(wire::Message message);

  template <class JobMessage>
  void give_to_job(DaemonId source, JobMessage message);

  os::Loop& loop_;
  const os::Origin& origin_;
  wire::Key key_;
  wire::Boot boot_;
  Launcher launcher_;
  std::optional<overlay::Port> port_;
  std::unique_ptr<plm::Starter> starter_;  // null with no daemons to start
  overlay::Router router_;
  overlay::Mesh mesh_;
  overlay::Allgather allgather_;
  overlay::Merger merger_;
  os::Timer merger_alarm_;
  plm::Branches branches_;
  os::Signals child_exits_;
  ranks::Keeper keeper_;
  std::optional<survey::Surveyor> surveyor_;
  std::optional<os::Hwloc> hwloc_;
  std::optional<pmi::PmixServer> pmix_;
  std::map<JobId, std::unique_ptr<ranks::LocalJob>> jobs_;  // null: no ranks here
  std::map<JobId, std::vector<std::pair<DaemonId, wire::Message>>> before_launch_;
  os::Timer broken_link_;
  bool shut_down_ = false;  // the loop may run on, to write the last output
};

}  // namespace bugle
