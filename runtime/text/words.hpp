#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace bugle::text {

// The pieces between any of `separators`, trimmed, without the empty ones.
std::vector<std::string> split(std::string_view text, std::string_view separators);

// Decimal digits and nothing else.
std::optional<std::uint32_t> parse_count(std::string_view text);

// Ascending numbers as "0-3,7".
std::string format_ranges(std::span<const std::uint32_t> ascending);

// The candidate with the fewest edits from `word`; empty where there are none.
std::string nearest(std::string_view word, const std::vector<std::string>& candidates);

}  // namespace bugle::text
