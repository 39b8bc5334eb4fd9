#pragma once

#include <functional>
#include <optional>
#include <string>

#include "launcher/admission.hpp"

namespace bugle::launcher {

// The user's own job until it starts: it waits for the hosts to report, and then for its admission.
class FirstJob {
 public:
  struct Events {
    std::function<void(const Plan&)> planned;
    std::function<void(Job)> admitted;  // never in a dry run
  };

  // Throws on bad input. What depends on the hosts of standing daemons is checked later.
  FirstJob(const options::Request& request, const os::Origin& origin, const direct::Step* step,
           Events events);

  // On standing daemons, once they have named their hosts.
  const Planner& planner() const { return planner_.value(); }

  bool awaits_hosts() const { return step_ == Step::hosts; }
  bool needs(DaemonId daemon) const { return admission_ && admission_->needs(daemon); }

  // For the user. Nothing once the job has started.
  std::optional<std::string> what_it_awaits(const Daemons& daemons) const;

  void on_hosts_known(Daemons& daemons);

  // A dry run is still of use where a host cannot be reached.
  void give_up_on_hosts(Daemons& daemons);
  bool gave_up_on_hosts() const { return gave_up_on_hosts_; }

  // Returns whether the message was for this job's admission alone.
  bool take(Daemons& daemons, DaemonId source, const wire::Message& message);

  // The launch is over, so the job must not start.
  void close() { step_ = Step::done; }

 private:
  enum class Step : std::uint8_t { hosts, admission, done };

  bool has_heard_enough(const RollCall& roll_call) const;
  void rehearse(const RollCall& roll_call);
  void admit();
  void plan_again(Daemons& daemons);

  const options::Request& request_;
  const os::Origin& origin_;
  Events events_;
  std::optional<Planner> planner_;
  std::optional<Admission> admission_;
  Step step_ = Step::hosts;
  bool gave_up_on_hosts_ = false;
};

}  // namespace bugle::launcher
