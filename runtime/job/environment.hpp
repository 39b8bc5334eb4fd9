#pragma once

#include <functional>
#include <map>
#include <string>

namespace bugle {

using Environment = std::map<std::string, std::string, std::less<>>;

// From "NAME=value" strings that end with a null pointer, such as `environ`.
Environment read_environment(const char* const* entries);

// The value, or an empty string.
std::string value_of(const Environment& environment, std::string_view name);

}  // namespace bugle
