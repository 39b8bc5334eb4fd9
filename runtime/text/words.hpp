#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace bugle::text {

constexpr std::string_view white_space = " \t\r\n\f\v";

// Also of no-break spaces, which come with text pasted from web pages.
std::string_view trim(std::string_view text);

// Of ASCII letters only, whatever the locale.
std::string lower_case(std::string_view text);

// The pieces between any of `separators`, trimmed, without the empty ones.
std::vector<std::string> split(std::string_view text, std::string_view separators);

// Decimal digits and nothing else.
std::optional<std::uint32_t> parse_count(std::string_view text);

// Ascending numbers as "0-3,7".
std::string format_ranges(std::span<const std::uint32_t> ascending);

// "a, b, c and 9 more"
std::string list_some(const std::vector<std::string>& items);

// Letters added, dropped, replaced, or swapped with a neighbour.
std::size_t edit_distance(std::string_view from, std::string_view to);

// The candidate with the fewest edits from `word`; empty where there are none.
std::string nearest(std::string_view word, const std::vector<std::string>& candidates);

}  // namespace bugle::text
