#include "launcher/admission.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "daemon/overlay/participants.hpp"
#include "launcher/slot_plan.hpp"
#include "runtime/error.hpp"

namespace bugle::launcher {
namespace {

std::string summary_of(const Plan& plan, const Programs& programs) {
  constexpr std::size_t most = 200;
  auto text = fmt::format("-n {} {}", plan.mapped.placement.host_of_rank.size(),
                          fmt::join(programs.apps.front().argv, " "));
  text.resize(std::min(text.size(), most));
  std::ranges::replace_if(
      text, [](unsigned char letter) { return letter < ' '; }, ' ');
  return text;
}

}  // namespace

Admission::Admission(const Planner& planner, Daemons& daemons, Kind kind, std::uint64_t ticket,
                     std::vector<DaemonId> home)
    : planner_(planner), daemons_(daemons), kind_(kind), home_(std::move(home)), wanted_{ticket} {
  const auto& roll_call = daemons.roll_call();
  auto next = static_cast<DaemonId>(roll_call.members().size());
  const auto known = planner.daemons(roll_call);
  auto members = members_of(planner.allocation());
  std::vector<wire::Member> newcomers;
  for (HostIndex host = 0; host < known.size(); ++host) {
    const auto daemon = known[host] ? *known[host] : next++;
    if (!known[host]) newcomers.push_back(std::move(members[host]));
    if (!roll_call.has_heard(daemon)) awaited_.insert(daemon);
  }
  if (!newcomers.empty()) daemons.enlist(newcomers);
  if (awaited_.empty()) ask_for_slots();
}

bool Admission::take(DaemonId source, const wire::Message& message) {
  const auto* granted = std::get_if<wire::SlotsGranted>(&message);
  const auto* surveyed = std::get_if<wire::Surveyed>(&message);
  if (step_ == Step::daemons && std::holds_alternative<wire::Hello>(message)) {
    awaited_.erase(source);
    if (awaited_.empty()) ask_for_slots();
  } else if (granted != nullptr && granted->ticket == wanted_.ticket) {
    on_granted(*granted);
    return true;
  } else if (surveyed != nullptr && surveyed->job == job_) {
    libraries_[source] = surveyed->libraries;
    awaited_.erase(source);
    if (awaited_.empty()) conclude();
    return true;
  }
  return false;
}

void Admission::ask_for_slots() {
  step_ = Step::slots;
  const auto& placed = plan_.emplace(planner_.place(daemons_.roll_call()));
  auto wanted =
      kind_ == Kind::founding ? std::nullopt : slots_anywhere(placed, daemons_.roll_call());
  may_move_ = wanted.has_value();
  if (!wanted) wanted = slots_in_place(placed);
  // It may use any part of its hosts, so no other job may.
  if (!may_move_ && kind_ == Kind::queued) std::ranges::fill(wanted->parts, max_ranks_per_host);
  wanted->ticket = wanted_.ticket;
  wanted->may_wait = kind_ == Kind::queued;
  wanted->command = summary_of(placed, planner_.programs());
  wanted_ = std::move(*wanted);
  daemons_.send(to_head, wanted_);
}

void Admission::on_granted(const wire::SlotsGranted& granted) {
  if (granted.job == 0) {
    step_ = Step::outdated;
    return;
  }
  job_ = granted.job;
  if (kind_ == Kind::founding) return conclude();
  seat(granted.grants);
  step_ = Step::survey;
  const auto hosts = slots_in_place(plan()).hosts;
  awaited_ = {hosts.begin(), hosts.end()};
  daemons_.send(to_job,
                wire::SurveyWanted{job_, overlay::as_participants(hosts), planner_.programs()});
}

void Admission::seat(const std::vector<wire::Grant>& grants) {
  const auto& request = planner_.request();
  const auto& binding = plan().problem.policy->binding;
  if (grants.empty()) {
    crowd_in();
  } else if (may_move_) {
    // A launch's own first job is spread over all of its cores, so none is a child's alone.
    const bool binds =
        binding.given ? binding.to != rmaps::Binding::To::nothing : !request.dvm_file.empty();
    move_to_slots(plan(), wanted_, grants, daemons_.roll_call(), binds);
  }
}

void Admission::crowd_in() {
  auto& placement = plan().mapped.placement;
  std::erase_if(
      home_, [this](DaemonId daemon) { return std::ranges::count(plan().daemons, daemon) == 0; });
  if (!home_.empty()) {
    std::vector<wire::Grant> shares;
    for (auto left = placement.host_of_rank.size(); left > 0; left -= shares.back().slots.size()) {
      const auto hosts_left = home_.size() - shares.size();
      shares.push_back(
          {home_[shares.size()], std::vector<std::uint32_t>((left + hosts_left - 1) / hosts_left)});
    }
    move_to_slots(plan(), {.shape = wire::SlotsWanted::Shape::together}, shares,
                  daemons_.roll_call(), false);
  }
  for (auto& layout : placement.layouts) layout.oversubscribed = true;
}

void Admission::conclude() {
  equip(plan(), planner_, daemons_.roll_call(), libraries_);
  step_ = Step::ready;
}

void Admission::give_up() {
  if (job_ != 0) daemons_.send(to_head, wire::Forget{job_});
}

}  // namespace bugle::launcher
