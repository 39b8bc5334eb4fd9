#include "launcher/rmaps/cpu_list.hpp"

#include <algorithm>
#include <iterator>
#include <set>

#include "runtime/text/words.hpp"

namespace bugle::rmaps {
namespace {

std::optional<std::uint32_t> parse_number(std::string_view text) {
  const auto number = text::parse_count(text::trim(text));
  return number && *number < max_cpus ? number : std::nullopt;
}

std::optional<CpuRange> parse_range(std::string_view text, std::optional<std::uint32_t> package) {
  if (text == "*") return CpuRange{package};
  const auto dash = text.find('-');
  const auto first = parse_number(text.substr(0, dash));
  const auto last = dash == std::string_view::npos ? first : parse_number(text.substr(dash + 1));
  if (!first || !last || *last < *first) return std::nullopt;
  return CpuRange{package, *first, last};
}

bool remove_letter(std::string_view& text, std::string_view letters) {
  const bool found = !text.empty() && letters.find(text.front()) != std::string_view::npos;
  if (found) text.remove_prefix(1);
  return found;
}

bool add_packages(std::string_view text, CpuList& list) {
  const auto range = parse_range(text, std::nullopt);
  if (!range || list.size() > max_cpus) return false;
  if (!range->last) list.push_back(*range);
  for (auto package = range->first; range->last && package <= *range->last; ++package) {
    list.push_back({package});
  }
  return true;
}

// A package's number holds for the ranges after it, up to the next semicolon.
bool add_group(std::string_view group, CpuList& list) {
  const bool whole_packages = remove_letter(group, "ps") && group.find(':') == std::string::npos;
  std::optional<std::uint32_t> package;
  return std::ranges::all_of(text::split(group, ","), [&](std::string_view item) {
    if (whole_packages) return add_packages(item, list);
    if (const auto colon = item.find(':'); colon != std::string_view::npos) {
      package = parse_number(item.substr(0, colon));
      if (!package) return false;
      item = text::trim(item.substr(colon + 1));
      remove_letter(item, "c");
    }
    const auto range = parse_range(item, package);
    if (range) list.push_back(*range);
    return range.has_value();
  });
}

std::vector<const CpuSet*> numbered_by(const CpuRange& range, const Topology& topology,
                                       Level unit) {
  const auto& packages = topology.objects(Level::package);
  std::vector<const CpuSet*> numbered;
  if (range.package && *range.package >= packages.size()) return numbered;
  for (const CpuSet& cpus : topology.objects(range.package ? Level::core : unit)) {
    if (!range.package || std::ranges::binary_search(packages[*range.package], cpus.front())) {
      numbered.push_back(&cpus);
    }
  }
  return numbered;
}

}  // namespace

std::optional<CpuList> parse_cpu_list(std::string_view text) {
  CpuList list;
  for (const std::string& group : text::split(text::lower_case(text), ";")) {
    if (!add_group(group, list)) return std::nullopt;
  }
  if (list.empty()) return std::nullopt;
  return list;
}

std::optional<std::vector<CpuSet>> resolve(const CpuList& list, const Topology& topology,
                                           Level unit) {
  std::vector<CpuSet> listed;
  std::set<const CpuSet*> seen;
  for (const CpuRange& range : list) {
    const auto numbered = numbered_by(range, topology, unit);
    const std::size_t last = range.last ? *range.last : numbered.size() - 1;
    if (last >= numbered.size()) return std::nullopt;
    for (std::size_t number = range.first; number <= last; ++number) {
      if (seen.insert(numbered[number]).second) listed.push_back(*numbered[number]);
    }
  }
  return listed;
}

CpuSet union_of(const std::vector<CpuSet>& sets) {
  CpuSet all;
  for (const CpuSet& cpus : sets) all.insert(all.end(), cpus.begin(), cpus.end());
  std::ranges::sort(all);
  all.erase(std::unique(all.begin(), all.end()), all.end());
  return all;
}

CpuSet intersection_of(const CpuSet& one, const CpuSet& other) {
  CpuSet both;
  std::ranges::set_intersection(one, other, std::back_inserter(both));
  return both;
}

}  // namespace bugle::rmaps
