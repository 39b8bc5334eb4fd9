#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

// The compact lists of hosts and counts that Slurm writes. A malformed one is an Error.
namespace bugle::text {

constexpr std::size_t max_host_name_length = 253;  // as in DNS

// The names that one pattern such as "rack[1-2]n[08-10,20]" stands for: at most `room`.
std::vector<std::string> expand_pattern(std::string_view pattern, std::size_t room);

// The same for patterns between commas: "a[1-3],b7".
std::vector<std::string> expand_host_list(std::string_view list);

// A count for each host: "2(x3),1" is 2, 2, 2 and 1.
std::vector<std::uint32_t> expand_counts(std::string_view list);

}  // namespace bugle::text
