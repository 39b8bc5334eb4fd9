#pragma once

#include <array>
#include <span>
#include <vector>

#include "fabric/engines/paths.hpp"
#include "fabric/engines/turn_set.hpp"

namespace bugle::fabric {

struct Goal {
  SwitchId target = 0;
  double lids = 1;       // of hosts, which will share the paths
  bool detours = false;  // a path may take one more hop to avoid the busiest channel
  bool thrifty = false;  // it prefers turns that are allowed already, leaving the rest to others
};

// Finds every switch's path to a target within a set of turns: the fewest hops, and among those the
// least weight. It moves outwards a hop at a time, so it needs no priority queue.
class Search {
 public:
  Search(const Fabric& fabric, const TurnIndex& index, const Loads& loads);

  // The result lasts until the next call.
  const Paths& find(const Goal& goal, const SpanningTree& tree, TurnSet& turns);

 private:
  // A channel, as the innermost loops read it.
  struct Exit {
    std::uint16_t to;
    std::uint16_t column;
  };

  // A switch, as its neighbours see it.
  struct Offer {
    const Turn* turns;  // onto its path
    double weight;      // of its path, but for the last channel
    SwitchId gate;      // its path's last switch before the target
  };

  // Weights rise within one search on the channels into the target, or everything would crowd into
  // the one that was lightest at the start.
  struct Gate {
    double weight;
    double routes;
  };

  struct Choice {
    ChannelId way;
    double weight;
  };

  void start(const Goal& goal);
  std::span<const SwitchId> candidates(std::span<const SwitchId> front, std::uint32_t round);
  Turn turn_after(ChannelId way) const { return offers_[exits_[way].to].turns[exits_[way].column]; }
  double weight_by(ChannelId way) const;
  Choice lightest_exit(SwitchId id) const;
  ChannelId thriftiest_exit(SwitchId id, const TurnSet& turns) const;
  void consider(SwitchId id, double limit, TurnSet& turns);
  void join(SwitchId id, ChannelId way);

  const Fabric& fabric_;
  const Loads& loads_;
  std::vector<Exit> exits_;
  std::array<Turn, max_port> all_allowed_;
  std::array<Turn, max_port> all_blocked_;

  Goal goal_;
  double hop_weight_ = 0;  // what a hop is worth, against the weights of channels
  Paths paths_;
  std::vector<SwitchId> candidates_;
  std::vector<SwitchId> waiting_;  // for a lighter path that is a hop longer
  double lightest_waiting_ = 0;

  // By switch.
  std::vector<Offer> offers_;
  std::vector<Gate> gates_;
  std::vector<std::uint32_t> seen_in_;  // the last round; `none` once it has joined
};

}  // namespace bugle::fabric
