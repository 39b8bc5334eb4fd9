#include "fabric/engines/impasse.hpp"

#include <algorithm>
#include <queue>
#include <tuple>

namespace bugle::fabric {
namespace {

class Impasse {
 public:
  Impasse(const Fabric& fabric, const SpanningTree& tree, const Loads& loads, TurnSet& turns,
          Paths& paths)
      : fabric_(fabric),
        channels_(fabric.channels()),
        tree_(tree),
        loads_(loads),
        turns_(turns),
        paths_(paths),
        next_(paths.next),
        pinned_(fabric.size()) {}

  void resolve() {
    for (auto ways = ways_in(); !ways.empty(); ways = ways_in()) {
      const auto found = std::ranges::find_if(ways, [&](ChannelId way) { return backtrack(way); });
      if (found == ways.end()) {
        escape(channels_[ways.front()].from);
      } else {
        offer_shortcuts(channels_[*found].from);
      }
      spread();
    }
    paths_.order = subtree(paths_.target);
  }

 private:
  bool has_way(SwitchId id) const { return id == paths_.target || next_[id] != none; }

  std::uint32_t hops(SwitchId id) const {
    std::uint32_t count = 0;
    for (; id != paths_.target; id = channels_[next_[id]].to) ++count;
    return count;
  }

  bool passes_through(SwitchId id, SwitchId other) const {
    while (id != other && id != paths_.target) id = channels_[next_[id]].to;
    return id == other;
  }

  // Shorter first, and then lighter.
  using Merit = std::tuple<std::uint32_t, double, ChannelId>;
  Merit merit(ChannelId way) const { return {hops(channels_[way].to), loads_.weight(way), way}; }

  std::vector<ChannelId> best_first(const std::vector<ChannelId>& ways) const {
    std::vector<Merit> merits;
    for (const ChannelId way : ways) {
      if (has_way(channels_[way].to)) merits.push_back(merit(way));
    }
    std::ranges::sort(merits);
    std::vector<ChannelId> sorted;
    sorted.reserve(merits.size());
    for (const Merit& each : merits) sorted.push_back(std::get<2>(each));
    return sorted;
  }

  // The channels from switches without a way to those with one.
  std::vector<ChannelId> ways_in() const {
    std::vector<ChannelId> ways;
    for (const SwitchId id : fabric_.switch_ids()) {
      if (has_way(id)) continue;
      for (const ChannelId way : fabric_.channels_from(id)) ways.push_back(way);
    }
    return best_first(ways);
  }

  // The channels by which other switches send through this one.
  std::vector<ChannelId> feeders(SwitchId id) const {
    std::vector<ChannelId> found;
    for (const ChannelId out : fabric_.channels_from(id)) {
      const Channel& channel = channels_[out];
      if (next_[channel.to] == channel.reverse) found.push_back(channel.reverse);
    }
    return found;
  }

  std::vector<SwitchId> subtree(SwitchId top) const {
    std::vector<SwitchId> found{top};
    for (std::size_t next = 0; next < found.size(); ++next) {
      for (const ChannelId in : feeders(found[next])) found.push_back(channels_[in].from);
    }
    return found;
  }

  bool can_follow(ChannelId way) {
    const SwitchId to = channels_[way].to;
    return to == paths_.target || turns_.admit(way, next_[to]);
  }

  // Sends a switch, with all that passes through it and with `newcomer`, down another way.
  bool divert(ChannelId way, ChannelId newcomer = none) {
    const Channel& channel = channels_[way];
    if (pinned_[channel.from] || passes_through(channel.to, channel.from)) return false;
    auto ins = feeders(channel.from);
    if (newcomer != none) ins.insert(ins.begin(), newcomer);
    const auto admitted = [&](ChannelId in) { return turns_.admit(in, way); };
    if (!std::ranges::all_of(ins, admitted) || !can_follow(way)) return false;
    next_[channel.from] = way;
    return true;
  }

  bool backtrack(ChannelId way) {
    const auto exits = fabric_.channels_from(channels_[way].to);
    const auto diverts = [&](ChannelId other) { return divert(other, way); };
    if (!std::ranges::any_of(best_first({exits.begin(), exits.end()}), diverts)) return false;
    next_[channels_[way].from] = way;
    return true;
  }

  // Neighbours that went round this switch may now be closer through it.
  void offer_shortcuts(SwitchId id) {
    for (const ChannelId out : fabric_.channels_from(id)) {
      const Channel& channel = channels_[out];
      if (has_way(channel.to) && hops(channel.to) > hops(id) + 1) divert(channel.reverse);
    }
  }

  // Pinned switches never lose their way again, so this comes to an end.
  void escape(SwitchId start) {
    if (escapes_.empty()) escapes_ = tree_paths_to(fabric_, tree_, paths_.target);
    std::vector<SwitchId> moved;
    for (SwitchId id = start; id != paths_.target && !pinned_[id]; id = channels_[next_[id]].to) {
      pinned_[id] = true;
      next_[id] = escapes_[id];
      moved.push_back(id);
    }
    for (const SwitchId id : moved) {
      for (const ChannelId in : feeders(id)) {
        if (can_follow(in)) continue;
        for (const SwitchId lost : subtree(channels_[in].from)) next_[lost] = none;
      }
    }
  }

  // Takes the search up again from wherever it can go on.
  void spread() {
    std::priority_queue<Merit, std::vector<Merit>, std::greater<>> waiting;
    for (const ChannelId way : ways_in()) waiting.push(merit(way));
    while (!waiting.empty()) {
      const auto way = std::get<2>(waiting.top());
      waiting.pop();
      const SwitchId id = channels_[way].from;
      if (has_way(id) || !can_follow(way)) continue;
      next_[id] = way;
      for (const ChannelId out : fabric_.channels_from(id)) {
        if (!has_way(channels_[out].to)) waiting.push(merit(channels_[out].reverse));
      }
    }
  }

  const Fabric& fabric_;
  const std::vector<Channel>& channels_;
  const SpanningTree& tree_;
  const Loads& loads_;
  TurnSet& turns_;
  Paths& paths_;
  std::vector<ChannelId>& next_;
  std::vector<bool> pinned_;  // to their escape paths
  std::vector<ChannelId> escapes_;
};

}  // namespace

void resolve_impasse(const Fabric& fabric, const SpanningTree& tree, const Loads& loads,
                     TurnSet& turns, Paths& paths) {
  Impasse(fabric, tree, loads, turns, paths).resolve();
}

}  // namespace bugle::fabric
