#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace bugle::ras {

// The names that "node[01-16,20]", "10.0.0.1" or "fd00::1" stands for, each checked so that it
// cannot be taken for an option or for shell text. More than `room` of them is an Error.
std::vector<std::string> expand_host_names(std::string_view pattern, std::size_t room);

// Checked in the same way.
std::string user_name(std::string_view text);

}  // namespace bugle::ras
