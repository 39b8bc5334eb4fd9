#pragma once

#include <vector>

#include "fabric/engines/spanning_tree.hpp"
#include "fabric/turn_index.hpp"

namespace bugle::fabric {

enum class Turn : std::uint8_t { allowed, open, blocked };

// One lane's complete channel dependency graph, in which the allowed turns never form a cycle.
//
// Each channel has a rank, and an allowed turn leads to a higher one. So most new turns need no
// search at all. One that goes against the ranks is checked among the channels ranked between its
// two, from both ends at once, and only the channels looked at are ranked anew.
class TurnSet {
 public:
  // Allows every turn that keeps to the tree's order, and no other.
  static TurnSet in_order(const Fabric& fabric, const TurnIndex& index, const SpanningTree& tree);

  // Allows the tree's paths to `targets`, and leaves the other turns open.
  static TurnSet escape_paths(const Fabric& fabric, const TurnIndex& index,
                              const SpanningTree& tree, std::span<const SwitchId> targets);

  // Allows everything, cycles too.
  static TurnSet unchecked(const Fabric& fabric, const TurnIndex& index);

  const Turn* row(ChannelId out) const { return &turns_[index_->row(out)]; }

  // Settles an open turn for good: it is allowed unless it would close a cycle.
  bool admit(ChannelId in, ChannelId out) {
    Turn& turn = turns_[(*index_)(in, out)];
    if (turn == Turn::open) turn = rank_before(in, out) ? Turn::allowed : Turn::blocked;
    return turn == Turn::allowed;
  }

  bool agrees(ChannelId in, ChannelId out) const { return ranks_[in] < ranks_[out]; }

 private:
  // One end of the search for a cycle. Backwards, ranks are negated.
  struct Front {
    int direction;
    std::vector<std::pair<double, ChannelId>> waiting;  // a heap, lowest first
    std::vector<ChannelId> scanned;
    std::int64_t mark = 0;

    double next_rank() const;
  };

  TurnSet(const Fabric& fabric, const TurnIndex& index, Turn initial);

  bool rank_before(ChannelId in, ChannelId out);
  void reach(Front& front, ChannelId channel);
  bool advance(Front& front);
  bool swap_fronts();
  void renumber();

  const Fabric* fabric_;
  const TurnIndex* index_;
  std::vector<Turn> turns_;
  std::vector<double> ranks_;
  std::vector<std::int64_t> marks_;  // of the front that last reached each channel
  Front forward_{1};
  Front backward_{-1};
};

}  // namespace bugle::fabric
