#include "fabric/engines/turn_set.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace bugle::fabric {
namespace {

// The tree's channels that lead toward a target.
std::vector<bool> channels_toward(const Fabric& fabric, const SpanningTree& tree,
                                  std::span<const SwitchId> targets) {
  std::vector<bool> needed(fabric.channels().size());
  std::vector<std::size_t> below(fabric.size());
  for (const SwitchId target : targets) ++below[target];
  for (auto id = tree.order().rbegin(); tree.to_parent(*id) != none; ++id) {
    const Channel& up = fabric.channels()[tree.to_parent(*id)];
    needed[tree.to_parent(*id)] = below[*id] < targets.size();
    needed[up.reverse] = below[*id] > 0;
    below[up.to] += below[*id];
  }
  return needed;
}

}  // namespace

TurnSet::TurnSet(const Fabric& fabric, const TurnIndex& index, Turn initial)
    : fabric_(&fabric), index_(&index), turns_(index.size(), initial) {}

TurnSet TurnSet::unchecked(const Fabric& fabric, const TurnIndex& index) {
  return {fabric, index, Turn::allowed};
}

TurnSet TurnSet::in_order(const Fabric& fabric, const TurnIndex& index, const SpanningTree& tree) {
  TurnSet set(fabric, index, Turn::allowed);
  for (const SwitchId id : fabric.switch_ids()) {
    for_each_turn(fabric, id, [&](ChannelId in, ChannelId out) {
      if (tree.leads_back(fabric.channels()[out]) && !tree.leads_back(fabric.channels()[in])) {
        set.turns_[index(in, out)] = Turn::blocked;
      }
    });
  }
  return set;
}

TurnSet TurnSet::escape_paths(const Fabric& fabric, const TurnIndex& index,
                              const SpanningTree& tree, std::span<const SwitchId> targets) {
  TurnSet set(fabric, index, Turn::open);
  for (const Channel& channel : fabric.channels()) {
    const double position = tree.position(channel.from);
    set.ranks_.push_back(tree.leads_back(channel) ? -position : position);
  }
  set.renumber();
  set.marks_.resize(set.ranks_.size());
  const auto needed = channels_toward(fabric, tree, targets);
  for (const SwitchId id : fabric.switch_ids()) {
    for_each_turn(fabric, id, [&](ChannelId in, ChannelId out) {
      const bool turns_round = fabric.channels()[in].reverse == out;
      if (needed[out] && needed[in] && !turns_round) set.turns_[index(in, out)] = Turn::allowed;
    });
  }
  return set;
}

double TurnSet::Front::next_rank() const {
  return waiting.empty() ? HUGE_VAL : waiting.front().first;
}

bool TurnSet::rank_before(ChannelId in, ChannelId out) {
  while (ranks_[in] >= ranks_[out]) {
    for (Front* front : {&forward_, &backward_}) {
      front->waiting.clear();
      front->scanned.clear();
      front->mark += front->direction;
    }
    reach(forward_, out);
    reach(backward_, in);
    // Ranks rise along a path, so there is none once the fronts have passed each other.
    while (forward_.next_rank() <= -backward_.next_rank()) {
      if (!advance(forward_) || !advance(backward_)) return false;
    }
    if (!swap_fronts()) renumber();
  }
  return true;
}

void TurnSet::reach(Front& front, ChannelId channel) {
  marks_[channel] = front.mark;
  front.waiting.emplace_back(front.direction * ranks_[channel], channel);
  std::ranges::push_heap(front.waiting, std::greater{});
}

// False if it meets the other front.
bool TurnSet::advance(Front& front) {
  std::ranges::pop_heap(front.waiting, std::greater{});
  const ChannelId from = front.scanned.emplace_back(front.waiting.back().second);
  front.waiting.pop_back();
  const auto& channels = fabric_->channels();
  const bool forwards = front.direction > 0;
  for (const auto exit :
       fabric_->channels_from(forwards ? channels[from].to : channels[from].from)) {
    const ChannelId next = forwards ? exit : channels[exit].reverse;
    if (turns_[forwards ? (*index_)(from, next) : (*index_)(next, from)] != Turn::allowed) continue;
    if (marks_[next] == -front.mark) return false;
    if (marks_[next] != front.mark) reach(front, next);
  }
  return true;
}

// Ranks all that the backward front scanned just below all that the forward one did, in the gap
// where they passed. False if the gap is too narrow.
bool TurnSet::swap_fronts() {
  constexpr double least_step = 1e-8;  // well above the rounding of any rank
  const double low = std::max(ranks_[forward_.scanned.back()], -backward_.next_rank());
  const double high = std::min(ranks_[backward_.scanned.back()], forward_.next_rank());
  const double step = (high - low) / static_cast<double>(2 * forward_.scanned.size() + 1);
  if (step < least_step) return false;
  double rank = low;
  std::ranges::reverse(backward_.scanned);
  for (const Front* front : {&backward_, &forward_}) {
    for (const ChannelId channel : front->scanned) ranks_[channel] = rank += step;
  }
  return true;
}

void TurnSet::renumber() {
  std::vector<ChannelId> order(ranks_.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](ChannelId channel) { return ranks_[channel]; });
  for (std::uint32_t rank = 0; rank < order.size(); ++rank) ranks_[order[rank]] = rank;
}

}  // namespace bugle::fabric
