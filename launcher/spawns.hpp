#pragma once

#include <functional>
#include <list>
#include <map>
#include <optional>

#include "launcher/admission.hpp"

namespace bugle::launcher {

// A spawn as if it were a command line. What it leaves open is as for the program that asks.
options::Request request_for(const wire::Spawn& spawn, const App& parent,
                             const options::Request& launch);

// Starts the jobs that a launch's ranks spawn. One that cannot start is an error for its caller,
// and none for the launch.
class Spawns {
 public:
  struct Events {
    // `awaited_by` is the parent, if it waits for the children to call MPI_Init.
    std::function<void(Job, std::optional<Rank> awaited_by)> start;
    std::function<void(const std::string&)> say;
  };

  Spawns(const options::Request& launch, const os::Origin& origin, Daemons& daemons, Events events)
      : launch_(launch), origin_(origin), daemons_(daemons), events_(std::move(events)) {}

  // Any job of the launch may spawn while it runs.
  void remember(const Job& job);
  void forget(JobId job);

  // Returns whether that is all there is to do with the message.
  bool take(DaemonId source, const wire::Message& message);

  // The launch is ending.
  void close() { is_closed_ = true; }

 private:
  struct Parent {
    std::string name;
    std::string transport_key;
    std::uint32_t size;
    std::uint32_t universe_size;
    std::vector<App> apps;
    std::vector<DaemonId> daemons = {};
  };

  struct Child {
    Child(DaemonId its_caller, wire::Ask its_ask, Parent its_parent)
        : caller(its_caller), ask(std::move(its_ask)), parent(std::move(its_parent)) {}

    DaemonId caller;
    wire::Ask ask;
    Parent parent;
    options::Request request = {};
    std::optional<Planner> planner = {};
    std::optional<Admission> admission = {};  // until it is launched
    JobId job = 0;
    std::string name = {};
    std::size_t hosts_starting = 0;
    bool is_answered = false;
  };

  void begin(DaemonId caller, const wire::Ask& ask);
  bool advance(Child& child, DaemonId source, const wire::Message& message);
  bool watch_start(Child& child, DaemonId source, const wire::Message& message);
  void launch(Child& child);
  void refuse(Child& child, const std::string& why);

  const options::Request& launch_;
  const os::Origin& origin_;
  Daemons& daemons_;
  Events events_;
  std::map<JobId, Parent> parents_;
  std::list<Child> children_;  // until they are answered
  std::set<JobId> refused_;    // whose ranks are being ended, which is no news
  std::uint64_t last_ticket_ = 0;
  bool is_closed_ = false;
};

}  // namespace bugle::launcher
