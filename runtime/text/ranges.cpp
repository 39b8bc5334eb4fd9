#include "runtime/text/ranges.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "runtime/error.hpp"
#include "runtime/job/ids.hpp"
#include "runtime/text/words.hpp"

namespace bugle::text {
namespace {

Error too_many_hosts() { return bad_input("more hosts than the limit of {}", max_hosts); }

// "08-10,20" is 08, 09, 10 and 20.
std::vector<std::string> expand_numbers(std::string_view ranges, std::size_t room) {
  const auto malformed = [ranges] {
    return bad_input("{:?} is not a rising range such as 01-16,20", ranges.substr(0, 80));
  };
  std::vector<std::string> numbers;
  for (const std::string_view range : split(ranges, ",")) {
    const auto dash = range.find('-');
    const auto first_text = trim(range.substr(0, dash));
    const auto first = parse_count(first_text);
    const auto last =
        dash == std::string_view::npos ? first : parse_count(trim(range.substr(dash + 1)));
    if (!first || !last || *last < *first) throw malformed();
    if (*last - *first >= room - numbers.size()) throw too_many_hosts();
    for (std::uint64_t number = *first; number <= *last; ++number) {
      numbers.push_back(fmt::format("{:0{}}", number, first_text.size()));
    }
  }
  if (numbers.empty()) throw malformed();
  return numbers;
}

// A pattern as the choices for each of its parts in turn.
std::vector<std::vector<std::string>> parts_of(std::string_view pattern, std::size_t room) {
  std::vector<std::vector<std::string>> parts;
  std::size_t longest_name = 0;
  for (std::string_view rest = pattern; !rest.empty();) {
    const bool is_range = rest.starts_with('[');
    const auto end = rest.find(is_range ? ']' : '[');
    if (is_range && end == std::string_view::npos) {
      throw bad_input("{:?} lacks a closing ]", pattern.substr(0, 80));
    }
    parts.push_back(is_range ? expand_numbers(rest.substr(1, end - 1), room)
                             : std::vector{std::string(rest.substr(0, end))});
    room /= parts.back().size();
    longest_name += std::ranges::max(parts.back(), {}, &std::string::size).size();
    if (longest_name > max_host_name_length) {
      throw bad_input("the host name {:?}... is longer than {} characters", pattern.substr(0, 40),
                      max_host_name_length);
    }
    rest.remove_prefix(std::min(is_range ? end + 1 : end, rest.size()));
  }
  return parts;
}

// Up to the first comma outside brackets.
std::string_view first_pattern(std::string_view list) {
  auto end = list.find_first_of(",[");
  while (end != std::string_view::npos && list[end] == '[') {
    end = list.find_first_of(",[", list.find(']', end));
  }
  return list.substr(0, end);
}

}  // namespace

std::vector<std::string> expand_pattern(std::string_view pattern, std::size_t room) {
  if (room == 0) throw too_many_hosts();
  std::vector<std::string> names(1);
  for (const auto& choices : parts_of(pattern, room)) {
    std::vector<std::string> longer;
    for (const auto& start : names) {
      for (const auto& choice : choices) longer.push_back(start + choice);
    }
    names = std::move(longer);
  }
  return names;
}

std::vector<std::string> expand_host_list(std::string_view list) {
  std::vector<std::string> names;
  while (!list.empty()) {
    const auto pattern = first_pattern(list);
    list.remove_prefix(std::min(pattern.size() + 1, list.size()));
    if (trim(pattern).empty()) continue;
    for (auto& name : expand_pattern(trim(pattern), max_hosts - names.size())) {
      names.push_back(std::move(name));
    }
  }
  return names;
}

std::vector<std::uint32_t> expand_counts(std::string_view list) {
  std::vector<std::uint32_t> counts;
  for (const std::string_view item : split(list, ",")) {
    const auto mark = item.ends_with(')') ? item.find("(x") : std::string_view::npos;
    const auto count = parse_count(item.substr(0, mark));
    const auto hosts = mark == std::string_view::npos
                           ? 1
                           : parse_count(item.substr(mark + 2, item.size() - mark - 3)).value_or(0);
    if (!count || hosts == 0) {
      throw bad_input("{:?} is not a count such as 4 or 2(x3)", item.substr(0, 80));
    }
    if (hosts > max_hosts - counts.size()) throw too_many_hosts();
    counts.insert(counts.end(), hosts, *count);
  }
  return counts;
}

}  // namespace bugle::text
