#include "launcher/slot_plan.hpp"

#include <algorithm>
#include <set>

namespace bugle::launcher {
namespace {

using By = rmaps::Mapping::By;
using Shape = wire::SlotsWanted::Shape;

std::uint32_t ranks_on(const Placement& placement, HostIndex host) {
  return placement.layouts[placement.layout_of_host[host]].seats.size();
}

bool names_cpus(const rmaps::Policy& policy) {
  const auto& binding = policy.binding;
  const bool binds_wide =
      binding.to == rmaps::Binding::To::object && binding.given && binding.object < Level::core;
  return policy.mapping.object.value_or(Level::core) < Level::core || binds_wide ||
         (policy.mapping.by == By::ppr && policy.mapping.object) ||
         policy.mapping.by == By::rankfile || !policy.cpus.allowed.empty() ||
         policy.gpus_per_rank > 0;
}

bool names_hosts(const Plan& plan) {
  const auto& mapping = plan.problem.policy->mapping;
  const auto& apps = plan.problem.allocation->apps;
  const auto has_other_hosts = [&](const ras::AppHosts& app) {
    return !std::ranges::equal(app.shares, apps.front().shares, {}, &ras::Share::host,
                               &ras::Share::host);
  };
  return mapping.by == By::seq || mapping.no_local || std::ranges::any_of(apps, has_other_hosts);
}

bool fills_host_after_host(const Plan& plan) {
  const auto& policy = *plan.problem.policy;
  return (policy.mapping.by == By::slot || policy.mapping.by == By::object) &&
         !policy.mapping.span && std::ranges::is_sorted(plan.mapped.placement.host_of_rank) &&
         std::ranges::none_of(plan.problem.allocation->apps.front().shares, &ras::Share::listed);
}

// A slot is a core, or a hardware thread where there are more slots than cores.
Layout layout_in(const wire::Grant& grant, std::uint32_t slots_per_rank, const RollCall& roll_call,
                 bool binds) {
  const auto& topology = roll_call.topology_of(grant.daemon);
  const auto slots = roll_call.slots_of(grant.daemon);
  const auto& cores = topology.objects(Level::core);
  const auto& units = slots <= cores.size() ? cores : topology.objects(Level::hwthread);
  Layout layout{std::vector<Seat>(grant.slots.size() / slots_per_rank), slots > units.size()};
  for (std::size_t at = 0; binds && !layout.oversubscribed && at < grant.slots.size(); ++at) {
    auto& cpus = layout.seats[at / slots_per_rank].cpus;
    const auto& unit = units[grant.slots[at]];
    cpus.insert(cpus.end(), unit.begin(), unit.end());
    std::ranges::sort(cpus);
  }
  return layout;
}

}  // namespace

wire::SlotsWanted slots_in_place(const Plan& plan) {
  wire::SlotsWanted wanted;
  for (HostIndex host = 0; host < plan.daemons.size(); ++host) {
    if (ranks_on(plan.mapped.placement, host) == 0) continue;
    wanted.hosts.push_back(plan.daemons[host]);
    wanted.parts.push_back(ranks_on(plan.mapped.placement, host));
  }
  return wanted;
}

std::optional<wire::SlotsWanted> slots_anywhere(const Plan& plan, const RollCall& roll_call) {
  if (names_cpus(*plan.problem.policy)) return std::nullopt;
  auto wanted = slots_in_place(plan);
  wanted.slots_per_rank = plan.problem.policy->cpus.per_rank.value_or(1);
  for (std::size_t at = 0; at < wanted.hosts.size(); ++at) {
    if (wanted.parts[at] > roll_call.slots_of(wanted.hosts[at]) / wanted.slots_per_rank)
      return std::nullopt;
  }
  if (names_hosts(plan)) return wanted;
  wanted.hosts.clear();
  for (const auto& share : plan.problem.allocation->apps.front().shares) {
    wanted.hosts.push_back(plan.daemons[share.host]);
    wanted.limits.push_back(std::max(share.slots.value_or(max_ranks_per_host),
                                     ranks_on(plan.mapped.placement, share.host)));
  }
  wanted.shape = fills_host_after_host(plan) ? Shape::together : Shape::apart;
  if (wanted.shape == Shape::together) {
    wanted.parts = {static_cast<std::uint32_t>(plan.mapped.placement.host_of_rank.size())};
  }
  return wanted;
}

void move_to_slots(Plan& plan, const wire::SlotsWanted& wanted,
                   const std::vector<wire::Grant>& grants, const RollCall& roll_call, bool binds) {
  auto& placement = plan.mapped.placement;
  std::map<DaemonId, HostIndex> host_of;
  std::vector<std::uint32_t> part_of(plan.daemons.size());
  for (HostIndex host = 0, parts = 0; host < plan.daemons.size(); ++host) {
    host_of[plan.daemons[host]] = host;
    if (ranks_on(placement, host) > 0) part_of[host] = parts++;
  }
  if (wanted.shape == Shape::together) placement.host_of_rank.clear();
  for (auto& host : placement.host_of_rank) host = host_of.at(grants.at(part_of[host]).daemon);

  placement.layouts = {Layout{}};
  placement.layout_of_host.assign(plan.daemons.size(), 0);
  for (const auto& grant : grants) {
    auto layout = layout_in(grant, wanted.slots_per_rank, roll_call, binds);
    const auto host = host_of.at(grant.daemon);
    if (wanted.shape == Shape::together) {
      placement.host_of_rank.insert(placement.host_of_rank.end(), layout.seats.size(), host);
    }
    if (layout != placement.layouts.back()) placement.layouts.push_back(std::move(layout));
    placement.layout_of_host[host] = placement.layouts.size() - 1;
  }
}

}  // namespace bugle::launcher
