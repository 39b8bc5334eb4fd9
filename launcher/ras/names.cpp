#include "launcher/ras/names.hpp"

#include <arpa/inet.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cctype>

#include "runtime/error.hpp"
#include "runtime/job/ids.hpp"
#include "runtime/text/words.hpp"

namespace bugle::ras {
namespace {

constexpr std::size_t max_name_length = 253;  // as in DNS

bool is_plain(std::string_view name) {
  const auto is_word = [](unsigned char letter) { return std::isalnum(letter) || letter == '_'; };
  const auto is_allowed = [&](char letter) {
    return is_word(letter) || letter == '.' || letter == '-';
  };
  return !name.empty() && is_word(name.front()) && std::ranges::all_of(name, is_allowed);
}

void check_name(std::string_view name, std::string_view kind) {
  if (name.size() > max_name_length) {
    throw bad_input("the {} name {:?}... is longer than {} characters", kind, name.substr(0, 40),
                    max_name_length);
  }
  if (!is_plain(name)) {
    throw bad_input(
        "{:?} is not a {} name; use letters, digits, '_', and after the start '.' and '-'", name,
        kind);
  }
}

void check_host_name(std::string_view name) {
  if (name.starts_with('+') || name.starts_with('^') || name.starts_with('!')) {
    throw bad_input("relative and excluded hosts such as {:?} are not supported; name those to use",
                    name.substr(0, 40));
  }
  check_name(name, "host");
  if (name.find_first_not_of("0123456789") == std::string_view::npos) {
    throw bad_input("{0} is a number, not a host; write slots as HOST:{0}", name);
  }
}

// In its shortest form, so that two spellings of one address are one host.
std::string ipv6_address(std::string_view text) {
  const std::string address(text.substr(0, text.find('%')));
  const std::string_view zone = text.substr(address.size());
  in6_addr binary{};
  if (inet_pton(AF_INET6, address.c_str(), &binary) != 1) {
    throw bad_input("{:?} is not HOST, HOST:SLOTS, an IPv6 address or [ADDRESS]:SLOTS",
                    text.substr(0, 80));
  }
  if (!zone.empty()) check_name(zone.substr(1), "network interface");
  std::array<char, INET6_ADDRSTRLEN> shortest{};
  return fmt::format("{}{}", inet_ntop(AF_INET6, &binary, shortest.data(), shortest.size()), zone);
}

Error too_many_hosts() { return bad_input("more hosts than the limit of {}", max_hosts); }

// "08-10,20" is 08, 09, 10 and 20.
std::vector<std::string> expand_numbers(std::string_view ranges, std::size_t room) {
  const auto malformed = [ranges] {
    return bad_input("{:?} is not a rising range such as 01-16,20", ranges.substr(0, 80));
  };
  std::vector<std::string> numbers;
  for (const std::string_view range : text::split(ranges, ",")) {
    const auto dash = range.find('-');
    const auto first_text = text::trim(range.substr(0, dash));
    const auto first = text::parse_count(first_text);
    const auto last = dash == std::string_view::npos
                          ? first
                          : text::parse_count(text::trim(range.substr(dash + 1)));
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
    if (longest_name > max_name_length) check_name(pattern, "host");
    rest.remove_prefix(std::min(is_range ? end + 1 : end, rest.size()));
  }
  return parts;
}

}  // namespace

std::vector<std::string> expand_host_names(std::string_view pattern, std::size_t room) {
  if (room == 0) throw too_many_hosts();
  if (pattern.find(':') != std::string_view::npos) return {ipv6_address(pattern)};
  std::vector<std::string> names(1);
  for (const auto& choices : parts_of(pattern, room)) {
    std::vector<std::string> longer;
    for (const auto& start : names) {
      for (const auto& choice : choices) longer.push_back(start + choice);
    }
    names = std::move(longer);
  }
  std::ranges::for_each(names, check_host_name);
  return names;
}

std::string user_name(std::string_view text) {
  check_name(text, "user");
  return std::string(text);
}

}  // namespace bugle::ras
