#include "launcher/rmaps/drawing.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <utility>

#include "launcher/rmaps/host_picture.hpp"

namespace bugle::rmaps {
namespace {

constexpr std::size_t most_pictures = 16;
constexpr std::size_t most_named = 3;  // of a group's hosts

// Hosts that one picture stands for.
using Group = std::vector<HostIndex>;

std::vector<Group> group_hosts(const Problem& problem, const Placement& placement,
                               const Group& busy) {
  std::vector<Group> groups;
  std::map<std::pair<const Topology*, std::uint32_t>, std::size_t> known;
  for (const HostIndex host : busy) {
    const auto kind = busy.size() > most_pictures ? placement.layout_of_host[host] : host;
    const auto [found, is_new] = known.try_emplace({problem.topologies[host], kind}, groups.size());
    if (is_new) groups.emplace_back();
    groups[found->second].push_back(host);
  }
  return groups;
}

class Drawing {
 public:
  Drawing(const Problem& problem, const Placement& placement)
      : problem_(problem), placement_(placement), ranks_of_(placement.layout_of_host.size()) {
    for (Rank rank = 0; rank < placement.host_of_rank.size(); ++rank) {
      ranks_of_[placement.host_of_rank[rank]].push_back(rank);
    }
  }

  std::string text() const {
    Group busy;
    Group idle;
    for (HostIndex host = 0; host < ranks_of_.size(); ++host) {
      (ranks_of_[host].empty() ? idle : busy).push_back(host);
    }
    std::string text;
    Group left_out;
    std::size_t pictures = 0;
    for (const Group& group : group_hosts(problem_, placement_, busy)) {
      if (++pictures <= most_pictures) {
        text += picture(group);
      } else {
        left_out.insert(left_out.end(), group.begin(), group.end());
      }
    }
    if (!left_out.empty()) text += fmt::format("{}: other layouts\n", names(left_out));
    if (!idle.empty()) text += fmt::format("{}: no ranks\n", names(idle));
    return text;
  }

 private:
  const std::string& name(HostIndex host) const { return problem_.allocation->hosts[host].name; }

  std::string names(std::span<const HostIndex> hosts) const {
    if (hosts.size() > most_named) {
      return fmt::format("{}, {}, .., {} ({} hosts)", name(hosts[0]), name(hosts[1]),
                         name(hosts.back()), hosts.size());
    }
    std::string list;
    for (const HostIndex host : hosts) list += (list.empty() ? "" : ", ") + name(host);
    return list;
  }

  // The second host's ranks show how the numbering goes on.
  std::string picture(const Group& group) const {
    const HostIndex host = group.front();
    std::string text =
        picture_of_host(name(host), *problem_.topologies[host],
                        placement_.layouts[placement_.layout_of_host[host]], ranks_of_[host]);
    if (group.size() == 1) return text;
    return text + fmt::format("  likewise {}; {} has {}\n", names(std::span(group).subspan(1)),
                              name(group[1]), describe_ranks(ranks_of_[group[1]]));
  }

  const Problem& problem_;
  const Placement& placement_;
  std::vector<std::vector<Rank>> ranks_of_;
};

}  // namespace

std::string draw(const Problem& problem, const Placement& placement) {
  return Drawing(problem, placement).text();
}

}  // namespace bugle::rmaps
