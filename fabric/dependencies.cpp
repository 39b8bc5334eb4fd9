#include "fabric/dependencies.hpp"

namespace bugle::fabric {
namespace {

class WaitGraph {
 public:
  WaitGraph(const Fabric& fabric, const TurnIndex& turns, const Dependencies& dependencies,
            std::uint8_t traffic)
      : fabric_(fabric), turns_(turns), dependencies_(dependencies), traffic_(traffic) {}

  // A depth-first search meets a channel of its own path again.
  ChannelId channel_on_a_cycle() const {
    enum class Visit : std::uint8_t { never, under_way, over };
    std::vector<Visit> visits(fabric_.channels().size());
    std::vector<std::pair<ChannelId, std::uint32_t>> path;  // and the next column to look at
    for (ChannelId start = 0; start < visits.size(); ++start) {
      if (visits[start] == Visit::never) path.emplace_back(start, 0);
      while (!path.empty()) {
        auto& [channel, column] = path.back();
        const ChannelId waiter = next_waiter(channel, column);
        visits[channel] = waiter == none ? Visit::over : Visit::under_way;
        if (waiter == none) {
          path.pop_back();
        } else if (visits[waiter] == Visit::under_way) {
          return waiter;
        } else if (visits[waiter] == Visit::never) {
          path.emplace_back(waiter, 0);
        }
      }
    }
    return none;
  }

  std::vector<ChannelId> shortest_cycle_through(ChannelId start) const {
    std::vector<ChannelId> awaited(fabric_.channels().size(), none);
    std::vector<ChannelId> queue{start};
    for (std::size_t next = 0; awaited[start] == none; ++next) {
      std::uint32_t column = 0;
      for (ChannelId waiter; (waiter = next_waiter(queue[next], column)) != none;) {
        if (awaited[waiter] != none) continue;
        awaited[waiter] = queue[next];
        queue.push_back(waiter);
      }
    }
    std::vector<ChannelId> cycle{start};
    while (awaited[cycle.back()] != start) cycle.push_back(awaited[cycle.back()]);
    return cycle;
  }

 private:
  // The next channel, from `column` on, whose packets turn onto `out`.
  ChannelId next_waiter(ChannelId out, std::uint32_t& column) const {
    const SwitchId at = fabric_.channels()[out].from;
    while (column < fabric_.degree(at)) {
      const auto looked_at = column++;
      if ((dependencies_[turns_.row(out) + looked_at] & traffic_) == 0) continue;
      return fabric_.channels()[fabric_.first_channel(at) + looked_at].reverse;
    }
    return none;
  }

  const Fabric& fabric_;
  const TurnIndex& turns_;
  const Dependencies& dependencies_;
  std::uint8_t traffic_;
};

}  // namespace

std::vector<ChannelId> find_cycle(const Fabric& fabric, const TurnIndex& turns,
                                  const Dependencies& dependencies, std::uint8_t traffic) {
  const WaitGraph graph(fabric, turns, dependencies, traffic);
  const ChannelId start = graph.channel_on_a_cycle();
  return start == none ? std::vector<ChannelId>{} : graph.shortest_cycle_through(start);
}

}  // namespace bugle::fabric
