#include "daemon/daemon.hpp"

#include <csignal>

#include "runtime/os/processes.hpp"
#include "runtime/wire/codec.hpp"

namespace bugle {

Daemon::Daemon(os::Loop& loop, const os::Origin& origin, Setup setup, wire::Boot boot,
               const overlay::Router::Deliver& launcher, overlay::Switchboard::Opened on_client)
    : origin_(origin),
      node_(loop, origin, std::move(setup.node), std::move(boot),
            {[this, launcher](DaemonId source, wire::Message message) {
               if (!jobs_.take(source, message) && launcher) launcher(source, std::move(message));
             },
             launcher, std::move(on_client)}),
      child_exits_(
          loop, mask_of({SIGCHLD}),
          [this](os::Signal) { os::reap_children(std::bind_front(&Node::on_child_exit, &node_)); }),
      jobs_(loop, origin, node_, std::move(setup.tasks)) {}

// The slow things that run elsewhere go first, and the rest is done while they do.
void Daemon::start(overlay::Link* uplink) {
  node_.start(uplink, jobs_.folder());
  jobs_.start(std::bind_front(&Daemon::say_hello, this));
}

void Daemon::say_hello(const Survey& survey) {
  auto topology = jobs_.topology();
  if (origin_.environment.contains("SLURMD_NODENAME")) {
    std::erase_if(topology.granted_gpus.emplace(origin_.environment),
                  [](const auto& entry) { return !entry.first.ends_with("_VISIBLE_DEVICES"); });
  }
  const auto self = node_.router().self();
  wire::Hello hello{self, node_.contact(), survey, wire::digest(topology), std::move(topology)};
  node_.merger().add({0, {{self, std::move(hello)}}});
}

// The sweep for a dead keeper's orphans comes last, or it would kill agents that are cleaning up.
void Daemon::shut_down() {
  node_.dismiss();
  jobs_.end_all();
  node_.await_exits();
  jobs_.sweep();
}

}  // namespace bugle
