#include "launcher/rmaps/seating.hpp"

#include <algorithm>
#include <unordered_map>

#include "launcher/rmaps/shares.hpp"

namespace bugle::rmaps {

Seating::Seating(const Problem& problem)
    : problem_(problem), policy_(*problem.policy), hosts_(problem.allocation->hosts.size()) {}

Rooms Seating::next_rooms() {
  const ras::Allocation& allocation = *problem_.allocation;
  std::vector<Room> rooms;
  for (const ras::Share& share : allocation.apps.at(placement_.app_sizes.size()).shares) {
    if (policy_.mapping.no_local && share.host == allocation.this_host) continue;
    rooms.push_back(room_for(share));
  }
  if (rooms.empty()) throw bad_input("NOLOCAL leaves no host to run on; name others with -H");
  return {std::move(rooms), policy_};
}

Room Seating::room_for(const ras::Share& share) {
  const Stage& stage = stage_of(share.host);
  const Mapping& mapping = policy_.mapping;
  const auto count = [&](std::optional<Level> level) {
    return static_cast<std::uint32_t>(stage.machine->objects(level).size());
  };
  const std::uint32_t units = count(policy_.cpus.unit);
  Room room{.host = share.host, .earlier = stage.ranks, .ranks = stage.ranks};
  room.stated = share.slots && !share.listed;
  room.cores = units / policy_.cpus.per_rank.value_or(1);
  room.slots = share.listed ? std::min(share.slots.value_or(1), 1U)
                            : share.slots.value_or(std::min(room.cores, count(policy_.cpus.slot)));
  room.objects = static_cast<std::uint32_t>(stage.machine->mapped_objects().size());
  room.bindable = stage.ranks + stage.capacity;

  if (!mapping.oversubscribe.value_or(mapping.wrap_around || !share.slots)) {
    room.slot_limit = share.slots.value_or(units);
  }
  const std::uint32_t most = share.max_slots.value_or(share.slots == 0U ? 0 : unlimited);
  room.hard_limit = std::min(most, max_ranks_per_host);
  if (policy_.binding.limits_ranks()) room.cpu_limit = room.bindable;

  hosts_[share.host].slots = std::max(hosts_[share.host].slots, room.slots);
  return room;
}

void Seating::add(const Rooms& rooms, std::span<const HostIndex> order) {
  if (rooms.waiting() > 0) throw rooms.refusal();
  auto& host_of_rank = placement_.host_of_rank;
  if (host_of_rank.size() + rooms.size() > max_ranks) {
    throw bad_input("a job has at most {} ranks, in all of its programs", max_ranks);
  }
  std::vector<HostTurns> used;
  for (const Room& room : rooms.all()) {
    if (room.ranks == room.earlier) continue;
    HostState& host = hosts_[room.host];
    host.stage = &advance(*host.stage, room.ranks - room.earlier);
    if (!host.first_use) host.first_use = hosts_used_++;
    used.push_back({room.host, host.stage->turns});
  }
  placement_.app_sizes.push_back(rooms.size());

  if (policy_.ranking.by == Ranking::By::mapping) {
    host_of_rank.insert(host_of_rank.end(), order.begin(), order.end());
  } else {
    std::ranges::sort(used, {}, [&](const HostTurns& each) { return hosts_[each.host].first_use; });
    rank_across_hosts(std::move(used), host_of_rank);
  }
}

void Seating::add_listed(std::span<const HostIndex> hosts) {
  Rooms rooms = next_rooms();
  rooms.expect(hosts.size());
  std::unordered_map<HostIndex, std::size_t> room_of;
  for (const Room& room : rooms.all()) room_of.emplace(room.host, room_of.size());
  for (const HostIndex host : hosts) {
    const std::string& name = problem_.allocation->hosts[host].name;
    const auto room = room_of.find(host);
    if (room == room_of.end()) {
      throw bad_input(
          "rank {} is placed on {}, which its program may not use; add it to the "
          "program's hosts",
          placement_.host_of_rank.size() + rooms.size() - rooms.waiting(), name);
    }
    if (rooms.give(room->second, 1) == 0) {
      throw rooms.refusal(rooms.all()[room->second], std::ranges::count(hosts, host), name);
    }
  }
  add(rooms, hosts);
}

Placement Seating::finish() && {
  std::map<const Stage*, std::uint32_t> index_of_stage;
  std::uint64_t slots = 0;
  for (const HostState& host : hosts_) {
    const auto [entry, is_new] = index_of_stage.try_emplace(host.stage, index_of_stage.size());
    if (is_new) placement_.layouts.push_back(host.stage ? layout_of(*host.stage) : Layout{});
    placement_.layout_of_host.push_back(entry->second);
    slots += host.slots;
  }
  placement_.universe_size = static_cast<std::uint32_t>(
      std::clamp<std::uint64_t>(slots, placement_.host_of_rank.size(), max_ranks));
  return std::move(placement_);
}

const Seating::Stage& Seating::stage_of(HostIndex host) {
  const Stage*& stage = hosts_[host].stage;
  if (stage != nullptr) return *stage;
  const Topology* topology = problem_.topologies.at(host);
  if (!empty_stages_.contains(topology)) {
    const std::string& name = problem_.allocation->hosts[host].name;
    const Machine& machine =
        machines_.try_emplace(topology, *topology, policy_, name).first->second;
    const Binder binder(machine, policy_);
    empty_stages_.emplace(topology, Stage{&machine, nullptr, binder, 0, binder.capacity()});
  }
  stage = &empty_stages_.at(topology);
  return *stage;
}

const Seating::Stage& Seating::advance(const Stage& stage, std::uint32_t ranks) {
  if (const auto known = stages_.find({&stage, ranks}); known != stages_.end())
    return known->second;
  Stage next{stage.machine, &stage, stage.binder, stage.ranks + ranks};
  next.spots = next.binder.seat(ranks);
  next.capacity = next.binder.overloaded() ? 0 : next.binder.capacity();
  next.turns = rank_within_host(next.spots, *stage.machine, policy_.ranking);
  return stages_.emplace(std::pair(&stage, ranks), std::move(next)).first->second;
}

Layout Seating::layout_of(const Stage& last) const {
  const Machine& machine = *last.machine;
  const Binding& binding = policy_.binding;
  const CpuSet unbound = policy_.cpus.allowed.empty() ? CpuSet{} : machine.whole().cpus;
  Layout layout{std::vector(last.ranks, Seat{unbound}), last.ranks > machine.whole().cpus.size()};

  if (binding.to == Binding::To::shares) {
    auto seat = layout.seats.begin();
    const auto& task = problem_.allocation->task_cpus;
    for (CpuSet& share : equal_shares(machine, policy_.cpus.unit, last.ranks, task)) {
      (seat++)->cpus = std::move(share);
    }
  } else if (binding.given || binding.overload_allowed || !last.binder.overloaded()) {
    for (const Stage* stage = &last; stage->previous != nullptr; stage = stage->previous) {
      auto seat = layout.seats.begin() + stage->previous->ranks;
      for (const Spot& spot : stage->spots)
        (seat++)->cpus = spot.cpus.empty() ? unbound : spot.cpus;
    }
  }
  return layout;
}

}  // namespace bugle::rmaps
