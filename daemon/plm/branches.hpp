#pragma once

#include <functional>
#include <list>
#include <map>
#include <memory>
#include <optional>
#include <set>

#include "daemon/overlay/mesh.hpp"
#include "daemon/plm/agent.hpp"

namespace bugle::plm {

// The component that starts daemons, or an Error.
mca::Selected<Starter> choose(const mca::Settings& settings, const Environment& environment);

// How many daemons one daemon starts itself; the rest are started by those. With no starter they
// are running already.
std::uint32_t fan_out(const Starter* starter, const mca::Settings& settings);

std::chrono::seconds launch_timeout(const mca::Settings& settings);

// The daemons that this one starts, each with a branch of the boot tree to start in turn.
class Branches {
 public:
  struct Services {
    os::Loop& loop;
    const os::Origin& origin;
    overlay::Router& router;
    overlay::Mesh& mesh;
    const overlay::Switchboard& switchboard;
    const wire::Boot& boot;  // this daemon's own
    const wire::Key& key;
    std::function<void(wire::Message)> report;  // a Lost, an Unstarted or a Note
  };

  explicit Branches(Services services) : services_(std::move(services)) {}

  // With no starter they are running already, and will call in.
  void start(const Starter* starter, const std::vector<wire::DaemonRange>& branches,
             const std::filesystem::path& folder);

  // For daemons that have no stream from here, the first call of each is its boot link.
  void on_call(overlay::Link& link);
  bool on_call_ended(DaemonId daemon);  // whether it was one of those

  void on_hello(DaemonId daemon);
  void on_child_exit(pid_t pid, int wait_status);

  // Its host is out of reach, so its agent would never end.
  void abandon(DaemonId daemon, const std::string& why);
  void drop(DaemonId daemon);

  // Tells the daemons to clean up and exit; then waits until they have, for a few seconds at most.
  void dismiss();
  void await_exits();

  std::set<pid_t> agent_pids() const;

 private:
  struct Branch {
    explicit Branch(os::Loop& loop) : deadline(loop) {}

    wire::DaemonRange daemons;
    Agent* agent = nullptr;
    std::optional<overlay::Link> stream;  // through an agent of its own
    bool is_linked = false;
    bool has_reported = false;
    bool is_closed = false;
    bool is_settled = false;  // reported lost, or dismissed
    os::Timer deadline;
  };

  struct Summoning {
    os::Watch pipe;
    os::Outbox outbox{pipe};
    os::Descriptor unread_output;
  };

  bool is_root() const { return services_.router.self() == root_daemon; }
  std::span<const Host> hosts_of(wire::DaemonRange daemons) const;
  void set_deadline(Branch& branch);
  void on_deadline(Branch& branch, std::chrono::seconds limit);
  void start_agent(const Starter& starter, wire::DaemonRange daemons,
                   const std::filesystem::path& folder);
  Agent& add_agent(const Starter& starter, std::span<const Host> hosts,
                   const std::filesystem::path& folder);
  void link_through(Branch& branch, Agent& agent);
  void summon(Agent& agent, wire::DaemonRange daemons);
  void on_linked(Branch& branch, overlay::Link& link);
  void on_closed(Branch& branch, const std::string& fault);
  void await_reason(Branch& branch);
  void lose(Branch& branch, const std::string& what, const std::string& postscript = "");

  Services services_;
  std::list<Agent> agents_;
  std::map<DaemonId, Branch> branches_;
  std::list<Summoning> summonings_;
  bool told_news_ = false;
};

}  // namespace bugle::plm
