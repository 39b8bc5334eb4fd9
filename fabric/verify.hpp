#pragma once

#include <optional>
#include <vector>

#include "fabric/lanes.hpp"
#include "fabric/progress.hpp"
#include "fabric/tables.hpp"

namespace bugle::fabric {

// Channels of one lane, each of which may wait for the next, and the last for the first.
struct CreditLoop {
  Lane lane = 0;
  std::vector<ChannelId> channels;
};

// A route that goes wrong.
struct Stray {
  SwitchId from = 0;
  Lid to = 0;
};

// Of one kind of traffic. A pair is a source port and a destination LID.
struct Traffic {
  std::uint64_t unreachable_pairs = 0;
  std::optional<Stray> first_unreachable;
  std::vector<CreditLoop> credit_loops;  // one for each lane that has any

  bool is_sound() const { return unreachable_pairs == 0 && credit_loops.empty(); }
};

struct Verdict {
  Traffic hosts;
  Traffic all;  // to and from switches as well
  std::uint32_t looping_lids = 0;
  std::optional<Stray> first_loop;
  std::uint32_t lanes = 0;

  // Of the routes between hosts. A hop is a channel between two switches.
  std::vector<std::uint64_t> routes_by_hops;
  std::vector<std::uint64_t> loads;  // routes, by channel

  bool passes(bool with_switches) const {
    return looping_lids == 0 && (with_switches ? all : hosts).is_sound();
  }
  double mean_hops() const;
  double mean_load() const;
  std::uint64_t max_load() const;
};

// It uses nothing that an engine has worked out, only the tables.
Verdict verify(const Fabric& fabric, const Tables& tables, const LaneMap& lanes,
               const Progress& progress = no_progress);

}  // namespace bugle::fabric
