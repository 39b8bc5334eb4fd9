#include "launcher/first_job.hpp"

#include "runtime/error.hpp"
#include "runtime/text/words.hpp"

namespace bugle::launcher {

FirstJob::FirstJob(const options::Request& request, const os::Origin& origin,
                   const direct::Step* step, Events events)
    : request_(request), origin_(origin), events_(std::move(events)) {
  if (request.dvm_file.empty()) planner_.emplace(request, origin, Planner::Ground{step});
}

std::optional<std::string> FirstJob::what_it_awaits(const Daemons& daemons) const {
  if (step_ == Step::done) return std::nullopt;
  if (!planner_) return "the standing daemons";
  if (step_ == Step::hosts) return text::list_some(daemons.roll_call().missing());
  return admission_ && admission_->awaits_slots() ? "free slots" : "the hosts to find the program";
}

void FirstJob::on_hosts_known(Daemons& daemons) {
  if (step_ != Step::hosts) return;
  const auto& roll_call = daemons.roll_call();
  if (!planner_) planner_.emplace(request_, origin_, Planner::Ground{.pool = &roll_call});
  if (!has_heard_enough(roll_call)) return;
  if (request_.dry_run) return rehearse(roll_call);
  step_ = Step::admission;
  const auto kind = request_.dvm_file.empty() ? Admission::Kind::founding : Admission::Kind::queued;
  admission_.emplace(*planner_, daemons, kind, 0);
}

void FirstJob::give_up_on_hosts(Daemons& daemons) {
  gave_up_on_hosts_ = true;
  on_hosts_known(daemons);
}

bool FirstJob::has_heard_enough(const RollCall& roll_call) const {
  return roll_call.has_heard(root_daemon) &&
         (roll_call.is_complete() || gave_up_on_hosts_ || !planner_->asks_hosts());
}

void FirstJob::rehearse(const RollCall& roll_call) {
  step_ = Step::done;
  auto plan = planner_->place(roll_call);
  equip(plan, *planner_, roll_call, {});
  events_.planned(plan);
}

bool FirstJob::take(Daemons& daemons, DaemonId source, const wire::Message& message) {
  if (step_ != Step::admission || !admission_ || !admission_->take(source, message)) return false;
  if (admission_->is_ready()) {
    admit();
  } else if (admission_->is_outdated()) {
    plan_again(daemons);
  }
  return true;
}

void FirstJob::admit() {
  events_.planned(admission_->plan());
  auto job = admission_->take_job();
  admission_.reset();
  step_ = Step::done;
  events_.admitted(std::move(job));
}

void FirstJob::plan_again(Daemons& daemons) try {
  admission_.reset();
  planner_.reset();
  step_ = Step::hosts;
  on_hosts_known(daemons);
} catch (const Error& error) {
  throw runtime_failure("a host was lost while the job waited, and now {}", error.what());
}

}  // namespace bugle::launcher
