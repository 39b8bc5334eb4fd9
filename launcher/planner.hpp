#pragma once

#include <map>
#include <optional>
#include <string>

#include "launcher/direct/step.hpp"
#include "launcher/options/request.hpp"
#include "launcher/rmaps/fabric_order.hpp"
#include "launcher/rmaps/mapper.hpp"
#include "launcher/roll_call.hpp"
#include "runtime/os/this_process.hpp"

namespace bugle::launcher {

struct Plan {
  rmaps::Problem problem;
  rmaps::Mapped mapped;
  std::vector<DaemonId> daemons;  // by host
  std::string transport_key;
  Environment hints = {};
  std::vector<std::string> notes = {};            // for the user
  std::optional<rmaps::NeighbourHops> hops = {};  // in a dry run that knows the fabric
};

// Of each program, where a daemon was asked after its Hello.
using Libraries = std::map<DaemonId, std::vector<LibraryFiles>>;

Programs programs_of(const options::Request& request, const Environment& environment);

// From a request to a job, in steps: what can be checked before any daemon starts, what needs the
// hosts' topologies, and what needs their libraries.
class Planner {
 public:
  struct Ground {
    const direct::Step* step = nullptr;  // in which the scheduler has placed the ranks already
    const RollCall* pool = nullptr;      // whose hosts are the only ones to choose from
  };

  Planner(const options::Request& request, const os::Origin& origin, Ground ground);

  const options::Request& request() const { return request_; }
  const ras::Allocation& allocation() const { return allocation_; }
  const Programs& programs() const { return programs_; }

  // A dry run on a stored topology leaves the other hosts alone.
  bool asks_hosts() const { return !request_.dry_run || !topology_; }

  // By host. Nothing where it has none yet.
  std::vector<std::optional<DaemonId>> daemons(const RollCall& roll_call) const;

  Plan place(const RollCall& roll_call) const;
  void equip(Plan& plan, const RollCall& roll_call, const Libraries& libraries) const;
  Job job_for(Plan plan, JobId id, const RollCall& roll_call) const;

 private:
  struct Surveys;

  Environment choose_hints(const Placement& placement, const Surveys& surveys) const;
  void choose_hfi_units(Plan& plan, const Surveys& surveys) const;

  const options::Request& request_;
  const os::Origin& origin_;
  Ground ground_;
  rmaps::Policy policy_;
  std::optional<Topology> topology_;
  std::optional<hfi::Units> hfi_units_;  // where they stand for every host's
  ras::Allocation allocation_;
  std::optional<rmaps::FabricOrder> fabric_order_;
  Programs programs_;
};

}  // namespace bugle::launcher
