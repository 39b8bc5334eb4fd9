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
  Environment hints;
  std::string transport_key;
  std::vector<std::string> notes;            // for the user
  std::optional<rmaps::NeighbourHops> hops;  // in a dry run that knows the fabric
};

Programs programs_of(const options::Request& request, const Environment& environment);

// From a request to a job, in two steps: what can be checked before any daemon starts, and what
// needs their reports.
class Planner {
 public:
  // With a `step`, the scheduler has placed the ranks already.
  Planner(const options::Request& request, const os::Origin& origin, const direct::Step* step);

  const ras::Allocation& allocation() const { return allocation_; }
  const Programs& programs() const { return programs_; }

  // A dry run on a stored topology leaves the other hosts alone.
  bool asks_hosts() const { return !request_.dry_run || !topology_; }

  Plan plan(const RollCall& roll_call) const;
  Job job_for(Plan plan, const RollCall& roll_call) const;

 private:
  Environment choose_hints(const Placement& placement, const RollCall& roll_call) const;
  const hfi::Units& hfi_units_of(HostIndex host, const RollCall& roll_call) const;
  void choose_hfi_units(Plan& plan, const RollCall& roll_call) const;

  const options::Request& request_;
  const os::Origin& origin_;
  const direct::Step* step_;
  rmaps::Policy policy_;
  std::optional<Topology> topology_;
  std::optional<hfi::Units> hfi_units_;  // where they stand for every host's
  ras::Allocation allocation_;
  std::optional<rmaps::FabricOrder> fabric_order_;
  Programs programs_;
};

}  // namespace bugle::launcher
