#include "fabric/engines/levels.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <boost/dynamic_bitset.hpp>

namespace bugle::fabric {
namespace {

using Numbers = std::vector<std::uint32_t>;  // by switch
using LeafSet = boost::dynamic_bitset<>;

// Levels alternate, so a tree's switches fall into two sides. The leaves' side has more hosts.
std::vector<SwitchId> side_of_the_leaves(const Fabric& fabric, const Numbers& distances) {
  std::array<std::vector<SwitchId>, 2> sides;
  std::array<std::uint32_t, 2> hosts{};
  for (const SwitchId id : fabric.switch_ids()) {
    sides[distances[id] % 2].push_back(id);
    hosts[distances[id] % 2] += fabric.host_counts()[id];
  }
  return sides[std::pair(hosts[1], sides[1].size()) > std::pair(hosts[0], sides[0].size()) ? 1 : 0];
}

// For each switch, the leaves that it reaches by going down only.
std::vector<LeafSet> leaves_below(const Fabric& fabric, const Numbers& levels) {
  std::vector<LeafSet> below(fabric.size(), LeafSet(fabric.size()));
  for (std::uint32_t level = 0, top = std::ranges::max(levels); level <= top; ++level) {
    for (const SwitchId id : fabric.switch_ids()) {
      if (levels[id] != level) continue;
      below[id][id] = level == 0;
      for (const ChannelId channel : fabric.channels_from(id)) {
        if (const auto to = fabric.channels()[channel].to; levels[to] > level)
          below[to] |= below[id];
      }
    }
  }
  return below;
}

// A switch with few hosts may be a leaf that is nearly empty, or a root with a server or an
// aggregation node on it. A root's neighbours serve separate leaves.
bool joins_subtrees(const Fabric& fabric, SwitchId id, const std::vector<LeafSet>& below) {
  const LeafSet* first = nullptr;
  for (const ChannelId channel : fabric.channels_from(id)) {
    const LeafSet& leaves = below[fabric.channels()[channel].to];
    if (leaves.none()) continue;
    if (first == nullptr) first = &leaves;
    if (!first->intersects(leaves)) return true;
  }
  return false;
}

std::vector<SwitchId> find_leaves(const Fabric& fabric, const std::vector<SwitchId>& side) {
  const auto hosts_on = [&](SwitchId id) { return fabric.host_counts()[id]; };
  const auto most = hosts_on(std::ranges::max(side, {}, hosts_on));
  const auto is_full = [&](SwitchId id) { return 2 * hosts_on(id) > most; };
  std::vector<SwitchId> leaves;
  std::ranges::copy_if(side, std::back_inserter(leaves), is_full);
  const auto below = leaves_below(fabric, distances_from(fabric, leaves));
  std::ranges::copy_if(side, std::back_inserter(leaves), [&](SwitchId id) {
    return hosts_on(id) > 0 && !is_full(id) && !joins_subtrees(fabric, id, below);
  });
  return leaves;
}

// The share of all pairs of leaves that have a switch above both.
double share_related(const Fabric& fabric, const std::vector<SwitchId>& leaves,
                     const Numbers& levels) {
  const auto below = leaves_below(fabric, levels);
  std::size_t pairs = 0;
  for (const SwitchId leaf : leaves) {
    LeafSet relatives(fabric.size());
    for (const LeafSet& family : below) {
      if (family[leaf]) relatives |= family;
    }
    pairs += relatives.count();
  }
  return static_cast<double>(pairs) / static_cast<double>(leaves.size() * leaves.size());
}

// A torus with even sides has two sides too, but hosts on both and few leaves that are related.
std::string object_to(const Fabric& fabric, const std::vector<SwitchId>& leaves,
                      const Numbers& levels) {
  std::size_t on_leaves = 0;
  for (const SwitchId leaf : leaves) on_leaves += fabric.host_counts()[leaf];
  const double least_share = 3 * on_leaves >= 2 * fabric.hosts().size() ? 0.25 : 1;
  if (const double share = share_related(fabric, leaves, levels); share < least_share) {
    return fmt::format(
        "{} of its {} hosts would be above the leaves, and only {}% of the pairs of "
        "leaves would have a switch above both",
        fabric.hosts().size() - on_leaves, fabric.hosts().size(), static_cast<int>(100 * share));
  }
  return {};
}

}  // namespace

Levels find_levels(const Fabric& fabric) {
  const Numbers flat(fabric.size());
  if (fabric.size() == 1) return {flat, "it has only one switch"};
  const auto distances = distances_from(fabric, 0);
  for (const Channel& channel : fabric.channels()) {
    if (distances[channel.from] != distances[channel.to]) continue;
    return {flat, fmt::format("the cable between {} and {} closes a ring of odd length, so the "
                              "switches do not form levels",
                              fabric.describe(channel.from), fabric.describe(channel.to))};
  }
  const auto leaves = find_leaves(fabric, side_of_the_leaves(fabric, distances));
  const auto levels = distances_from(fabric, leaves);
  auto objection = object_to(fabric, leaves, levels);
  return {objection.empty() ? levels : flat, std::move(objection)};
}

}  // namespace bugle::fabric
