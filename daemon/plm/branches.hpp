#pragma once

#include <functional>
#include <map>

#include "daemon/overlay/mesh.hpp"
#include "daemon/plm/agent.hpp"

namespace bugle::plm {

// How many daemons one daemon starts itself; the rest are started by those.
std::uint32_t fan_out(const mca::Settings& settings);

// The component that would start the daemons, or an Error.
std::string chosen_component(const mca::Settings& settings, const Environment& environment);

// The daemons that this one starts, each with a branch of the boot tree to start in turn.
class Branches {
 public:
  using OnLost = std::function<void(wire::Lost)>;

  Branches(os::Loop& loop, const os::Origin& origin, overlay::Router& router, overlay::Mesh& mesh,
           OnLost on_lost)
      : loop_(loop), origin_(origin), router_(router), mesh_(mesh), on_lost_(std::move(on_lost)) {}

  // `boot` is this daemon's own, and must last.
  void start(const wire::Boot& boot, const wire::Key& key);

  void on_hello(DaemonId daemon);
  void on_child_exit(pid_t pid, int wait_status);

  // Tells the daemons to clean up and exit; then waits until they have, for a few seconds at most.
  void dismiss();
  void await_exits();

 private:
  Agent::Events events_for(const wire::Boot& boot, wire::DaemonRange branch);

  os::Loop& loop_;
  const os::Origin& origin_;
  overlay::Router& router_;
  overlay::Mesh& mesh_;
  OnLost on_lost_;
  std::map<DaemonId, Agent> agents_;
};

}  // namespace bugle::plm
