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

// Whether any name starts with `prefix`.
bool has_prefix(const Environment& environment, std::string_view prefix);

// Whether a variable describes one host or login, and so would mislead on another.
bool belongs_to_login(std::string_view name);

// Lists the variables that a daemon added for a rank, so that an inner launch can drop them.
constexpr std::string_view added_variables = "BUGLE_ADDED";

// Without what describes one task of a Slurm step, as opposed to the allocation.
Environment without_slurm_step(Environment environment);

// Whether Slurm sets a variable for each host of an allocation apart.
bool is_slurms_for_host(std::string_view name);

// Without what made this process a rank of some outer job.
Environment without_outer_job(Environment environment);

}  // namespace bugle
