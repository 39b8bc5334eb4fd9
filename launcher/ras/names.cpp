#include "launcher/ras/names.hpp"

#include <arpa/inet.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cctype>

#include "runtime/error.hpp"
#include "runtime/text/ranges.hpp"

namespace bugle::ras {
namespace {

bool is_plain(std::string_view name) {
  const auto is_word = [](unsigned char letter) { return std::isalnum(letter) || letter == '_'; };
  const auto is_allowed = [&](char letter) {
    return is_word(letter) || letter == '.' || letter == '-';
  };
  return !name.empty() && is_word(name.front()) && std::ranges::all_of(name, is_allowed);
}

void check_name(std::string_view name, std::string_view kind) {
  if (name.size() > text::max_host_name_length) {
    throw bad_input("the {} name {:?}... is longer than {} characters", kind, name.substr(0, 40),
                    text::max_host_name_length);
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

}  // namespace

std::vector<std::string> expand_host_names(std::string_view pattern, std::size_t room) {
  if (room > 0 && pattern.find(':') != std::string_view::npos) return {ipv6_address(pattern)};
  auto names = text::expand_pattern(pattern, room);
  std::ranges::for_each(names, check_host_name);
  return names;
}

std::string user_name(std::string_view text) {
  check_name(text, "user");
  return std::string(text);
}

}  // namespace bugle::ras
