#pragma once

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

Programs programs_of(const options::Request& request, const Environment& environment);

// From a request to a job, in steps: what can be checked before any daemon starts, and what needs
// the hosts' topologies. What needs their libraries is for equip().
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

  // Those that stand for every host's, beside a stored topology.
  const std::optional<hfi::Units>& stored_hfi_units() const { return hfi_units_; }

  // The tasks of a step may each run their own.
  bool knows_every_program() const {
    return ground_.step == nullptr || ground_.step->runs_one_program;
  }

  // A dry run on a stored topology leaves the other hosts alone.
  bool asks_hosts() const { return !request_.dry_run || !topology_; }

  // By host. Nothing where it has none yet.
  std::vector<std::optional<DaemonId>> daemons(const RollCall& roll_call) const;

  Plan place(const RollCall& roll_call) const;
  Job job_for(Plan plan, JobId id, const RollCall& roll_call) const;

 private:
  InputMode input_mode_for(const Placement& placement) const;

  const options::Request& request_;
  const os::Origin& origin_;
  Ground ground_;
  rmaps::Policy policy_;
  std::optional<Topology> topology_;
  std::optional<hfi::Units> hfi_units_;
  ras::Allocation allocation_;
  std::optional<rmaps::FabricOrder> fabric_order_;
  Programs programs_;
};

}  // namespace bugle::launcher
