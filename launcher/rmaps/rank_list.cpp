#include "launcher/rmaps/rank_list.hpp"

#include <algorithm>
#include <unordered_map>

#include "runtime/error.hpp"
#include "runtime/text/lines.hpp"
#include "runtime/text/words.hpp"

namespace bugle::rmaps {
namespace {

// Keeps each host and CPU list once, however many lines repeat it.
class Builder {
 public:
  explicit Builder(const std::string& path) { list_.path = path; }

  void add(const text::Line& line, Rank rank, const std::string& host, const std::string& cpus) {
    const auto [named, new_host] = hosts_.try_emplace(host, hosts_.size());
    if (new_host) list_.hosts.push_back(host);
    const auto [listed, new_list] = cpu_lists_.try_emplace(cpus, cpu_lists_.size());
    if (new_list) list_.cpu_lists.push_back(cpus.empty() ? CpuList{} : parse(cpus, line));
    list_.entries.push_back(
        {rank, static_cast<std::uint32_t>(line.number), named->second, listed->second});
  }

  RankList finish() && {
    auto& entries = list_.entries;
    if (entries.empty()) throw bad_input("{} places no ranks; give it a line for each", list_.path);
    std::ranges::stable_sort(entries, {}, &RankList::Entry::rank);
    const auto twice = std::ranges::adjacent_find(entries, {}, &RankList::Entry::rank);
    if (twice != entries.end()) {
      throw bad_input("{}:{}: rank {} is already placed on line {}", list_.path, twice[1].line,
                      twice->rank, twice->line);
    }
    return std::move(list_);
  }

 private:
  CpuList parse(const std::string& cpus, const text::Line& line) const {
    if (auto list = parse_cpu_list(cpus)) return std::move(*list);
    throw bad_input("{}:{}: slot= takes cores, as in 0-3,8, or a package's cores, as in 1:0-3",
                    list_.path, line.number);
  }

  RankList list_;
  std::unordered_map<std::string, std::uint32_t> hosts_;
  std::unordered_map<std::string, std::uint32_t> cpu_lists_;
};

// Removes the first word from `text`, with the blanks and the equals sign after it.
std::string_view take_word(std::string_view& text) {
  const std::string_view word = text.substr(0, text.find_first_of(" \t="));
  text = text::trim(text.substr(word.size()));
  if (text.starts_with('=')) text = text::trim(text.substr(1));
  return word;
}

void add_rank_line(Builder& builder, const text::Line& line, const std::string& path) {
  std::string_view rest = line.text;
  const bool starts_well = text::lower_case(take_word(rest)) == "rank";
  const auto rank = text::parse_count(take_word(rest));
  const std::string host(take_word(rest));
  const std::string key = text::lower_case(take_word(rest));
  const bool ends_well = rest.empty() ? key.empty() : key == "slot" || key == "slots";
  if (!starts_well || !rank || host.empty() || !ends_well) {
    throw bad_input("{}:{}: expected a line such as 'rank 0=HOST slot=0-3'", path, line.number);
  }
  builder.add(line, *rank, host, std::string(rest));
}

std::optional<HostIndex> find_host(const std::string& typed, const ras::Allocation& allocation) {
  std::string name = text::lower_case(typed.substr(typed.find('@') + 1));
  if (name.starts_with("+n")) {
    const auto index = text::parse_count(name.substr(2));
    return index && *index < allocation.hosts.size() ? index : std::nullopt;
  }
  if (name.starts_with('[') && name.ends_with(']')) name = name.substr(1, name.size() - 2);
  const auto found = allocation.index_by_name.find(name);
  if (found == allocation.index_by_name.end()) return std::nullopt;
  return found->second;
}

}  // namespace

RankList read_rank_file(const std::string& path) {
  Builder builder(path);
  for (const text::Line& line : text::read_lines(path, "rank file")) {
    add_rank_line(builder, line, path);
  }
  return std::move(builder).finish();
}

RankList read_sequence_file(const std::string& path) {
  Builder builder(path);
  Rank rank = 0;
  for (const text::Line& line : text::read_lines(path, "sequence file")) {
    builder.add(line, rank++, line.text.substr(0, line.text.find_first_of(" \t")), "");
  }
  return std::move(builder).finish();
}

std::vector<HostIndex> find_hosts(const RankList& list, const ras::Allocation& allocation) {
  std::vector<std::optional<HostIndex>> known(list.hosts.size());
  std::ranges::transform(list.hosts, known.begin(),
                         [&](const std::string& name) { return find_host(name, allocation); });
  std::vector<HostIndex> hosts;
  hosts.reserve(list.entries.size());
  for (const RankList::Entry& entry : list.entries) {
    if (!known[entry.host]) {
      throw bad_input("{}:{}: {} is not one of the job's hosts; add it to them or mend the name",
                      list.path, entry.line, list.hosts[entry.host]);
    }
    hosts.push_back(*known[entry.host]);
  }
  return hosts;
}

}  // namespace bugle::rmaps
