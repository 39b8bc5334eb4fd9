#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "runtime/error.hpp"
#include "runtime/job/environment.hpp"

// A starter's variables, read so that every Error names the one at fault.
namespace bugle::ess {

const std::string& required(const Environment& environment, std::string_view name);

// From 1 to the limit of ranks.
std::uint32_t read_size(const Environment& environment, std::string_view name);

// Below the size in the variable `size_name`.
std::uint32_t read_index(const Environment& environment, std::string_view name,
                         std::string_view size_name);

// NAME="value", for messages.
std::string quote(const Environment& environment, std::string_view name);

Error contradiction(const Environment& environment, std::string_view name, std::string_view other);

// The first variable by which a launcher says that the job has several ranks, or nothing.
std::string_view sign_of_launcher(const Environment& environment);

std::string this_host();

}  // namespace bugle::ess
