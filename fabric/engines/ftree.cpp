// Routes a fat tree up and then down, on one lane.

#include <algorithm>
#include <array>
#include <map>
#include <tuple>

#include "fabric/engines/engine.hpp"
#include "fabric/engines/levels.hpp"
#include "fabric/engines/search.hpp"
#include "runtime/mca/parameter.hpp"

namespace bugle::fabric {
namespace {

const mca::Parameter<bool> connect_roots{
    "fabric_ftree_connect_roots", false,
    "Connect every switch to every other, as --connect-roots does."};

using LevelOf = std::vector<std::uint32_t>;

std::vector<ChannelId> channels_up(const Fabric& fabric, const LevelOf& levels, SwitchId id) {
  std::vector<ChannelId> up;
  std::ranges::copy_if(fabric.channels_from(id), std::back_inserter(up), [&](ChannelId out) {
    return levels[fabric.channels()[out].to] > levels[id];
  });
  return up;
}

// The switches of a level are alike, and a leaf's hosts can share its cables evenly.
bool is_regular(const Fabric& fabric, const LevelOf& levels) {
  std::map<std::uint32_t, std::array<std::size_t, 3>> shapes;
  return std::ranges::all_of(fabric.switch_ids(), [&](SwitchId id) {
    const std::size_t hosts = fabric.host_counts()[id];
    const std::array shape{channels_up(fabric, levels, id).size(), std::size_t{fabric.degree(id)},
                           hosts};
    return shapes.try_emplace(levels[id], shape).first->second == shape &&
           (levels[id] == 0 ? hosts % shape[0] == 0 : hosts == 0);
  });
}

class TreeRouter {
 public:
  TreeRouter(const Fabric& fabric, const LevelOf& levels)
      : fabric_(fabric),
        levels_(levels),
        is_regular_(is_regular(fabric, levels)),
        index_(fabric),
        tree_(fabric, choose_root(fabric, switches_with_hosts(fabric), levels), levels),
        turns_(TurnSet::in_order(fabric, index_, tree_)),
        loads_(fabric),
        search_(fabric, index_, loads_),
        descents_(fabric.channels().size()) {}

  void route(const Destination& destination, std::span<Port> ports, bool from_all) {
    if (is_regular_ && destination.is_host()) dedicate_descent(destination.at);
    const Paths& paths = search_.find({destination.at}, tree_, turns_);
    for (const ChannelId channel : std::exchange(shunned_, {})) loads_.add(channel, 0);
    if (destination.is_host()) add_routes(fabric_, paths, 1, loads_);
    write_ports(fabric_, paths, destination, ports);
    if (!from_all && !destination.is_host()) drop_detours(paths, ports);
  }

 private:
  // All packets for a host come down one path from one root, and hosts take the paths in turn. That
  // loads every cable of a level alike.
  void dedicate_descent(SwitchId id) {
    for (std::vector<ChannelId> up; !(up = channels_up(fabric_, levels_, id)).empty();) {
      const ChannelId chosen = std::ranges::min(up, {}, [&](ChannelId c) { return descents_[c]; });
      ++descents_[chosen];
      for (const ChannelId other : up) {
        if (other != chosen) loads_.shun(shunned_.emplace_back(fabric_.channels()[other].reverse));
      }
      id = fabric_.channels()[chosen].to;
    }
  }

  // Takes out the routes that go down and then up, unless a host sends along them.
  void drop_detours(const Paths& paths, std::span<Port> ports) const {
    const auto ahead = [&](SwitchId id) { return fabric_.channels()[paths.next[id]].to; };
    const auto climbs = [&](SwitchId id) {
      return id != paths.target && levels_[ahead(id)] > levels_[id];
    };
    std::vector<bool> kept(fabric_.size(), true);
    const auto sources = std::span(paths.order).subspan(1);
    for (const SwitchId id : sources)
      kept[id] = kept[ahead(id)] && (climbs(id) || !climbs(ahead(id)));
    for (auto id = sources.rbegin(); id != sources.rend(); ++id) {
      if (kept[*id] || fabric_.host_counts()[*id] > 0) {
        kept[ahead(*id)] = true;
      } else {
        ports[*id] = no_route;
      }
    }
  }

  const Fabric& fabric_;
  const LevelOf& levels_;
  const bool is_regular_;
  const TurnIndex index_;
  const SpanningTree tree_;
  TurnSet turns_;
  Loads loads_;
  Search search_;
  std::vector<std::uint32_t> descents_;  // by channel up, the hosts that its reverse leads to
  std::vector<ChannelId> shunned_;
};

class FatTree : public Engine {
 public:
  FatTree(const Fabric* fabric, LevelOf levels, bool connects_roots)
      : fabric_(fabric), levels_(std::move(levels)), connects_roots_(connects_roots) {}

  Routes route(const Progress& progress) const override {
    Routes routes{Tables(*fabric_), LaneMap(*fabric_), connects_roots_};
    TreeRouter router(*fabric_, levels_);
    const auto& destinations = fabric_->destinations();
    std::size_t done = 0;
    for (const std::uint32_t index : routing_order()) {
      router.route(destinations[index], routes.tables.toward(index), connects_roots_);
      progress(++done, destinations.size());
    }
    return routes;
  }

 private:
  // Leaf by leaf, so that a leaf's hosts get different roots, and a port's LIDs do too.
  std::vector<std::uint32_t> routing_order() const {
    const auto& destinations = fabric_->destinations();
    const Interval indices{0, static_cast<std::uint32_t>(destinations.size())};
    std::vector<std::uint32_t> order(indices.begin(), indices.end());
    std::ranges::stable_sort(order, {}, [&](std::uint32_t index) {
      const Destination& each = destinations[index];
      return std::tuple(!each.is_host(), ~levels_[each.at], each.at, each.port);
    });
    return order;
  }

  const Fabric* fabric_;
  LevelOf levels_;
  bool connects_roots_;
};

mca::Offer<Engine> open(const mca::Settings& settings, const Context& context) {
  Levels levels = context.fabric != nullptr ? find_levels(*context.fabric) : Levels{};
  if (!levels.is_tree()) return mca::Unavailable{"the fabric is no fat tree: " + levels.objection};
  return std::make_unique<FatTree>(context.fabric, std::move(levels.of_switch),
                                   connect_roots(settings));
}

const mca::Component component{framework, "ftree", 60, "Up and then down, on a fat tree.", &open};

}  // namespace
}  // namespace bugle::fabric
