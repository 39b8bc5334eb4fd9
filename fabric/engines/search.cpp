#include "fabric/engines/search.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "fabric/engines/impasse.hpp"

namespace bugle::fabric {

Search::Search(const Fabric& fabric, const TurnIndex& index, const Loads& loads)
    : fabric_(fabric), loads_(loads), candidates_(fabric.size() + 1), gates_(fabric.size()) {
  all_allowed_.fill(Turn::allowed);
  all_blocked_.fill(Turn::blocked);
  for (ChannelId id = 0; id < fabric.channels().size(); ++id) {
    exits_.push_back({static_cast<std::uint16_t>(fabric.channels()[id].to),
                      static_cast<std::uint16_t>(index.column(id))});
  }
}

const Paths& Search::find(const Goal& goal, const SpanningTree& tree, TurnSet& turns) {
  start(goal);
  const auto& order = paths_.order;
  double limit = goal.detours ? 0 : HUGE_VAL;  // on the weight of the paths that join in a round
  for (std::uint32_t round = 1, front = 0; front < order.size() || !waiting_.empty(); ++round) {
    if (front == order.size()) limit = std::max(limit, lightest_waiting_);
    limit += hop_weight_;
    const auto next = candidates(std::span(order).subspan(front), round);
    front = static_cast<std::uint32_t>(order.size());
    for (const SwitchId id : next) consider(id, limit, turns);
    // Only now, or they would join one another.
    for (const SwitchId id : std::span(order).subspan(front)) {
      offers_[id].turns = turns.row(paths_.next[id]);
    }
  }
  if (order.size() < fabric_.size()) resolve_impasse(fabric_, tree, loads_, turns, paths_);
  return paths_;
}

void Search::start(const Goal& goal) {
  goal_ = goal;
  // Before there is much load, a channel that is busier than the rest is no reason for a detour.
  const double least_peak = 1 + goal.lids * static_cast<double>(fabric_.hosts().size()) / 10;
  hop_weight_ = Loads::weigh(std::max(loads_.peak(), least_peak));
  paths_.target = goal.target;
  paths_.next.assign(fabric_.size(), none);
  paths_.order.assign(1, goal.target);
  offers_.assign(fabric_.size(), {all_blocked_.data(), 0, goal.target});
  offers_[goal.target].turns = all_allowed_.data();
  gates_[goal.target] = {};
  seen_in_.assign(fabric_.size(), 0);
  seen_in_[goal.target] = none;
}

// This loop and lightest_exit's have no branch on the data, which would cost more than their work.
std::span<const SwitchId> Search::candidates(std::span<const SwitchId> front, std::uint32_t round) {
  std::size_t count = 0;
  for (const SwitchId id : waiting_) seen_in_[candidates_[count++] = id] = round;
  waiting_.clear();
  lightest_waiting_ = HUGE_VAL;
  const std::size_t left = fabric_.size() - paths_.order.size();
  for (auto id = front.begin(); id != front.end() && count < left; ++id) {
    for (const ChannelId channel : fabric_.channels_from(*id)) {
      const SwitchId neighbour = exits_[channel].to;
      const auto seen_in = seen_in_[neighbour];
      candidates_[count] = neighbour;
      count += seen_in < round ? 1 : 0;
      seen_in_[neighbour] = std::max(seen_in, round);
    }
  }
  return std::span(candidates_).first(count);
}

inline double Search::weight_by(ChannelId way) const {
  const Offer& offer = offers_[exits_[way].to];
  return loads_.weight(way) + offer.weight + gates_[offer.gate].weight;
}

inline Search::Choice Search::lightest_exit(SwitchId id) const {
  // A weight's bits sort as the weight does. The lowest make room for the exit's number, and the
  // sign bit marks a blocked turn.
  constexpr std::uint64_t number_bits = 0xFF;
  constexpr std::uint64_t blocked_bit = std::uint64_t{1} << 63;
  const ChannelId first = fabric_.first_channel(id);
  std::uint64_t best = blocked_bit;
  for (std::uint32_t number = 0, degree = fabric_.degree(id); number < degree; ++number) {
    const auto bits = std::bit_cast<std::uint64_t>(weight_by(first + number)) & ~number_bits;
    const auto blocked = static_cast<std::uint64_t>(turn_after(first + number) == Turn::blocked);
    best = std::min(best, bits | blocked << 63 | number);
  }
  const ChannelId way = first + static_cast<ChannelId>(best & number_bits);
  return {best < blocked_bit ? way : none, std::bit_cast<double>(best)};
}

// A new turn costs a part of a hop, and as much again if it goes against the channels' ranks.
ChannelId Search::thriftiest_exit(SwitchId id, const TurnSet& turns) const {
  constexpr double part = 0.3;
  return std::ranges::min(fabric_.channels_from(id), {}, [&](ChannelId way) {
    if (turn_after(way) == Turn::blocked) return HUGE_VAL;
    if (turn_after(way) == Turn::allowed) return weight_by(way);
    const bool agrees = turns.agrees(way, paths_.next[exits_[way].to]);
    return weight_by(way) + (agrees ? 1 : 2) * part * hop_weight_;
  });
}

inline void Search::consider(SwitchId id, double limit, TurnSet& turns) {
  for (Choice choice; (choice = lightest_exit(id)).way != none;) {
    if (choice.weight > limit) {
      lightest_waiting_ = std::min(lightest_waiting_, choice.weight);
      return waiting_.push_back(id);
    }
    const bool thinks_again = goal_.thrifty && turn_after(choice.way) == Turn::open;
    const ChannelId way = thinks_again ? thriftiest_exit(id, turns) : choice.way;
    if (turn_after(way) == Turn::allowed || turns.admit(way, paths_.next[exits_[way].to])) {
      return join(id, way);
    }
  }
}

inline void Search::join(SwitchId id, ChannelId way) {
  paths_.next[id] = way;
  paths_.order.push_back(id);
  seen_in_[id] = none;
  const SwitchId ahead = exits_[way].to;
  const bool is_gate = ahead == paths_.target;
  if (is_gate) gates_[id] = {};
  Offer& offer = offers_[id];
  offer.gate = is_gate ? id : offers_[ahead].gate;
  offer.weight = offers_[ahead].weight + (is_gate ? 0 : loads_.weight(way));
  if (goal_.detours) offer.weight += hop_weight_;
  Gate& gate = gates_[offer.gate];
  gate.routes += goal_.lids * fabric_.host_counts()[id];
  gate.weight = loads_.weight_with(paths_.next[offer.gate], gate.routes);
}

}  // namespace bugle::fabric
