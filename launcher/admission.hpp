#pragma once

#include <optional>
#include <set>

#include "launcher/daemons.hpp"
#include "launcher/equipment.hpp"

namespace bugle::launcher {

// One job's way to its launch: daemons on its hosts, a placement, slots, and a survey of its
// libraries there. Any step may throw an Error.
class Admission {
 public:
  enum class Kind : std::uint8_t {
    founding,  // the daemons were started for it, and have surveyed it
    queued,    // it waits for slots of standing daemons
    spawned,   // it takes free slots if there are any, and else shares
  };

  // With no free slots it goes to `home`, if that is given.
  Admission(const Planner& planner, Daemons& daemons, Kind kind, std::uint64_t ticket,
            std::vector<DaemonId> home = {});

  // Returns whether the message was for this job alone.
  bool take(DaemonId source, const wire::Message& message);

  bool is_ready() const { return step_ == Step::ready; }
  bool awaits_slots() const { return step_ == Step::slots; }
  bool is_outdated() const { return step_ == Step::outdated; }
  bool needs(DaemonId daemon) const {
    return awaited_.contains(daemon) || libraries_.contains(daemon);
  }

  // Once it is ready. The job can be taken once.
  Plan& plan() { return plan_.value(); }
  Job take_job() { return planner_.job_for(std::move(plan()), job_, daemons_.roll_call()); }

  void give_up();

 private:
  enum class Step : std::uint8_t {
    daemons,
    slots,
    survey,
    ready,
    outdated,  // it waited for hosts that are now lost
  };

  void ask_for_slots();
  void on_granted(const wire::SlotsGranted& granted);
  void seat(const std::vector<wire::Grant>& grants);
  void crowd_in();
  void conclude();

  const Planner& planner_;
  Daemons& daemons_;
  Kind kind_;
  std::vector<DaemonId> home_;
  Step step_ = Step::daemons;
  std::set<DaemonId> awaited_;
  std::optional<Plan> plan_;
  wire::SlotsWanted wanted_;
  bool may_move_ = false;
  JobId job_ = 0;
  Libraries libraries_;
};

}  // namespace bugle::launcher
