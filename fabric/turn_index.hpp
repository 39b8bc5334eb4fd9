#pragma once

#include <vector>

#include "fabric/fabric.hpp"

namespace bugle::fabric {

// Numbers the turns of a fabric. A turn enters a switch by one channel and leaves by another: it is
// an edge of the complete channel dependency graph. The turns onto one channel make a row.
class TurnIndex {
 public:
  explicit TurnIndex(const Fabric& fabric) {
    for (const Channel& channel : fabric.channels()) {
      rows_.push_back(size_);
      columns_.push_back(static_cast<Port>(channel.reverse - fabric.first_channel(channel.to)));
      size_ += fabric.degree(channel.from);
    }
  }

  std::uint32_t size() const { return size_; }
  std::uint32_t row(ChannelId out) const { return rows_[out]; }
  std::uint32_t column(ChannelId in) const { return columns_[in]; }
  std::uint32_t operator()(ChannelId in, ChannelId out) const { return row(out) + column(in); }

 private:
  std::uint32_t size_ = 0;
  std::vector<std::uint32_t> rows_;
  std::vector<Port> columns_;
};

// Calls visit(in, out) for each turn at a switch.
void for_each_turn(const Fabric& fabric, SwitchId id, const auto& visit) {
  for (const ChannelId out : fabric.channels_from(id)) {
    for (const ChannelId back : fabric.channels_from(id))
      visit(fabric.channels()[back].reverse, out);
  }
}

}  // namespace bugle::fabric
