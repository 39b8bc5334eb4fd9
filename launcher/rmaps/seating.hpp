#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "launcher/rmaps/binder.hpp"
#include "launcher/rmaps/machine.hpp"
#include "launcher/rmaps/mapper.hpp"
#include "launcher/rmaps/ranking.hpp"
#include "launcher/rmaps/rooms.hpp"

namespace bugle::rmaps {

// Builds a placement, program after program. A component says how many ranks each host gets; this
// binds and numbers them, once for all the hosts that are alike.
class Seating {
 public:
  explicit Seating(const Problem& problem);

  // What the next program may use.
  Rooms next_rooms();

  // Adds the next program with the ranks that its rooms were given, or refuses it if some wait.
  // With Ranking::By::mapping, `order` has the host of each rank.
  void add(const Rooms& rooms, std::span<const HostIndex> order = {});

  // Adds the next program, with one rank on each of these hosts.
  void add_listed(std::span<const HostIndex> hosts);

  Placement finish() &&;

 private:
  // A host after some programs. Hosts with the same topology and the same counts share one.
  struct Stage {
    const Machine* machine;
    const Stage* previous;
    Binder binder;
    std::uint32_t ranks = 0;  // of all those programs
    std::uint32_t capacity = 0;
    std::vector<Spot> spots;  // of the last one, in rank order
    Turns turns;
  };

  struct HostState {
    const Stage* stage = nullptr;
    std::uint32_t slots = 0;
    std::optional<std::uint32_t> first_use;  // hosts are numbered in this order
  };

  const Stage& stage_of(HostIndex host);
  const Stage& advance(const Stage& stage, std::uint32_t ranks);
  Room room_for(const ras::Share& share);
  Layout layout_of(const Stage& last) const;

  const Problem& problem_;
  const Policy& policy_;
  std::map<const Topology*, Machine> machines_;
  std::map<const Topology*, Stage> empty_stages_;
  std::map<std::pair<const Stage*, std::uint32_t>, Stage> stages_;
  std::vector<HostState> hosts_;
  std::uint32_t hosts_used_ = 0;
  Placement placement_;
};

}  // namespace bugle::rmaps
