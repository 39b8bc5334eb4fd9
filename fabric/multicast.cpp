#include "fabric/multicast.hpp"

#include <algorithm>
#include <tuple>

namespace bugle::fabric {
namespace {

constexpr std::uint64_t first_multicast_lid = 0xC000;
constexpr std::uint64_t last_multicast_lid = 0xFFFE;

template <class T>
void sort_unique(std::vector<T>& values) {
  std::ranges::sort(values);
  values.erase(std::unique(values.begin(), values.end()), values.end());
}

std::uint32_t take_member(const Fabric& fabric, const std::map<Guid, std::uint32_t>& by_guid,
                          Scanner& line) {
  const auto number = line.take_number();
  if (!number) throw line.fault("expected a member's LID or port GUID, as in 12 or 0x2c90300a1");
  if (const auto found = fabric.find_destination(*number); found != none) return found;
  if (const auto found = by_guid.find(*number); found != by_guid.end()) return found->second;
  throw line.fault("the topology has no port with the LID or GUID {0} ({0:#x})", *number);
}

// Of the channels toward the root, one that joins the tree at once, and then the least used.
ChannelId way_up(const Fabric& fabric, SwitchId from, const std::vector<std::uint32_t>& depths,
                 const MulticastTree& tree, const std::vector<std::uint32_t>& uses) {
  return std::ranges::min(fabric.channels_from(from), {}, [&](ChannelId channel) {
    const SwitchId to = fabric.channels()[channel].to;
    return std::tuple(depths[to], !tree.ports.contains(to), uses[channel]);
  });
}

MulticastTree span_group(const Fabric& fabric, const std::vector<std::uint32_t>& members,
                         std::vector<std::uint32_t>& uses) {
  MulticastTree tree;
  for (const auto member : members) {
    const Destination& port = fabric.destinations()[member];
    tree.ports[port.at].push_back(port.port);
  }
  std::vector<SwitchId> loose;
  for (const auto& entry : tree.ports) loose.push_back(entry.first);
  const std::vector<SwitchId> all(fabric.switch_ids().begin(), fabric.switch_ids().end());
  tree.root = most_central(fabric, all, loose);
  const auto depths = distances_from(fabric, tree.root);
  while (!loose.empty()) {
    const SwitchId id = loose.back();
    loose.pop_back();
    tree.depth = std::max(tree.depth, depths[id]);
    if (id == tree.root) continue;
    const ChannelId up = way_up(fabric, id, depths, tree, uses);
    const Channel& channel = fabric.channels()[up];
    if (!tree.ports.contains(channel.to)) loose.push_back(channel.to);
    tree.ports[id].push_back(channel.port);
    tree.ports[channel.to].push_back(fabric.channels()[channel.reverse].port);
    ++uses[up];
    ++uses[channel.reverse];
  }
  for (auto& entry : tree.ports) sort_unique(entry.second);
  return tree;
}

}  // namespace

Groups parse_groups(const Fabric& fabric, Source source) {
  std::map<Guid, std::uint32_t> by_guid;
  for (std::uint32_t index = 0; index < fabric.destinations().size(); ++index) {
    by_guid.emplace(fabric.destinations()[index].guid, index);
  }
  Groups groups;
  for (Scanner line(source); line.next_line();) {
    if (line.at_end()) continue;
    const auto lid = line.take_number().value_or(0);
    if (lid < first_multicast_lid || lid > last_multicast_lid) {
      throw line.fault("expected a multicast LID from {:#x} to {:#x}, and then its members",
                       first_multicast_lid, last_multicast_lid);
    }
    if (line.at_end())
      throw line.fault("group {:#x} has no members; list their LIDs after it", lid);
    auto& members = groups[static_cast<Lid>(lid)];
    while (!line.at_end()) members.push_back(take_member(fabric, by_guid, line));
  }
  if (groups.empty()) {
    throw bad_input("{}: there is no group in it; write lines of MLID MEMBER...", source.name);
  }
  for (auto& group : groups) sort_unique(group.second);
  return groups;
}

std::map<Lid, MulticastTree> span_groups(const Fabric& fabric, const Groups& groups) {
  std::map<Lid, MulticastTree> trees;
  std::vector<std::uint32_t> uses(fabric.channels().size());
  for (const auto& [lid, members] : groups) trees[lid] = span_group(fabric, members, uses);
  return trees;
}

}  // namespace bugle::fabric
