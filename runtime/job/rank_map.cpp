#include "runtime/job/rank_map.hpp"

#include <fmt/core.h>

#include <unordered_map>

namespace bugle {
namespace {

using Run = RankMap::Run;

std::vector<Run> sweeps_of(std::span<const HostIndex> host_of_rank) {
  std::vector<Run> sweeps;
  for (std::size_t rank = 0; rank < host_of_rank.size();) {
    const auto host = host_of_rank[rank];
    std::uint32_t ranks = 0;
    for (; rank < host_of_rank.size() && host_of_rank[rank] == host; ++rank) ++ranks;
    if (!sweeps.empty() && sweeps.back().ranks_each == ranks &&
        sweeps.back().first_host + sweeps.back().hosts == host) {
      ++sweeps.back().hosts;
    } else {
      sweeps.push_back({host, 1, ranks, 1});
    }
  }
  return sweeps;
}

// From the longest prefix that is also a suffix, as in Knuth-Morris-Pratt.
std::size_t shortest_period(std::span<const HostIndex> hosts) {
  std::vector<std::uint32_t> border(hosts.size());
  for (std::size_t end = 1; end < hosts.size(); ++end) {
    auto length = border[end - 1];
    while (length > 0 && hosts[end] != hosts[length]) length = border[length - 1];
    border[end] = hosts[end] == hosts[length] ? length + 1 : 0;
  }
  return hosts.empty() ? 0 : hosts.size() - border.back();
}

}  // namespace

RankMap compress(std::span<const HostIndex> host_of_rank) {
  RankMap map;
  for (const auto& sweep : sweeps_of(host_of_rank)) {
    auto* last = map.runs.empty() ? nullptr : &map.runs.back();
    if (last != nullptr && last->first_host == sweep.first_host && last->hosts == sweep.hosts &&
        last->ranks_each == sweep.ranks_each) {
      ++last->rounds;
    } else {
      map.runs.push_back(sweep);
    }
  }
  return map;
}

std::vector<HostIndex> expand(const RankMap& map) {
  std::vector<HostIndex> host_of_rank;
  for (const auto& run : map.runs) {
    for (std::uint32_t round = 0; round < run.rounds; ++round) {
      for (std::uint32_t host = 0; host < run.hosts; ++host) {
        host_of_rank.insert(host_of_rank.end(), run.ranks_each, run.first_host + host);
      }
    }
  }
  return host_of_rank;
}

std::string process_mapping(std::span<const HostIndex> host_of_rank) {
  std::unordered_map<HostIndex, HostIndex> numbers;
  std::vector<HostIndex> numbered;
  for (const auto host : host_of_rank) {
    numbered.push_back(numbers.try_emplace(host, numbers.size()).first->second);
  }
  if (numbers.size() > 1) numbered.resize(shortest_period(numbered));
  std::string mapping = "(vector";
  for (const auto& sweep : sweeps_of(numbered)) {
    mapping += fmt::format(",({},{},{})", sweep.first_host, sweep.hosts, sweep.ranks_each);
  }
  return mapping + ')';
}

}  // namespace bugle
