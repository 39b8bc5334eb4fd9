#pragma once

#include <filesystem>
#include <memory>
#include <optional>

#include "daemon/overlay/allgather.hpp"
#include "daemon/overlay/merger.hpp"
#include "daemon/overlay/mesh.hpp"
#include "daemon/overlay/pulses.hpp"
#include "daemon/plm/branches.hpp"

namespace bugle {

// A daemon's place among the others: it starts its branch of them, links to them, relays for
// them, and reports those that are lost.
class Node {
 public:
  struct Setup {
    DaemonId self = root_daemon;
    DaemonId starter = root_daemon;
    wire::Key key{};
    std::optional<overlay::Port> port = {};  // for daemon 0, if the others know it already
  };

  struct Events {
    overlay::Router::Deliver about_jobs;
    overlay::Router::Deliver launcher;      // only daemon 0 has one
    overlay::Switchboard::Opened client{};  // only that of standing daemons
  };

  Node(os::Loop& loop, const os::Origin& origin, Setup setup, wire::Boot boot, Events events);

  // `uplink` is the boot link to this daemon's starter. `folder` is private.
  void start(overlay::Link* uplink, const std::filesystem::path& folder);

  const wire::Boot& boot() const { return boot_; }
  wire::Contact contact() const { return switchboard_.contact(); }
  overlay::Router& router() { return router_; }
  overlay::Allgather& allgather() { return allgather_; }
  overlay::Merger& merger() { return merger_; }

  // Along the boot tree, which works before the overlay does and after it has failed.
  void tell_launcher(wire::Message message);

  // For daemon 0: starts more daemons, numbered after all others; dismisses one.
  void enlist(const std::vector<Host>& hosts);
  void drop(DaemonId daemon);

  void on_child_exit(pid_t pid, int wait_status) { branches_.on_child_exit(pid, wait_status); }

  // Tells the daemons of this branch to clean up and exit; then waits until they have.
  void dismiss();
  void await_exits() { branches_.await_exits(); }
  std::set<pid_t> agent_pids() const { return branches_.agent_pids(); }

 private:
  overlay::Pulses::Events pulse_events();
  std::string names_of(const std::vector<DaemonId>& daemons) const;
  void listen(overlay::Port port);
  void link_to_starter(overlay::Link& uplink);
  void start_singly(wire::DaemonRange daemons);
  void receive(DaemonId source, wire::Message message);
  void dispatch(DaemonId source, wire::Message message);
  void on_caller(std::unique_ptr<overlay::Link> link);
  void on_reports(wire::Reports reports);
  void on_heartbeat(DaemonId source, const wire::Heartbeat& heartbeat);
  void on_unstarted(wire::DaemonRange daemons);
  void on_link_broken(DaemonId neighbour);

  os::Loop& loop_;
  const os::Origin& origin_;
  Setup setup_;
  wire::Boot boot_;
  Events events_;
  std::filesystem::path folder_;
  std::unique_ptr<plm::Starter> starter_;  // null while there are no daemons to start
  overlay::Switchboard switchboard_;
  overlay::Router router_;
  overlay::Mesh mesh_;
  overlay::Allgather allgather_;
  overlay::Merger merger_;
  os::Timer merger_alarm_;
  overlay::Pulses pulses_;
  plm::Branches branches_;
  std::map<DaemonId, os::Timer> broken_links_;
  bool is_dismissed_ = false;  // the loop may run on, to write the last output
};

}  // namespace bugle
