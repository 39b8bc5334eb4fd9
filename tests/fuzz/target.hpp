#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/error.hpp"

namespace bugle::fuzz {

// Declaring one adds it to the program. Any exception that leaves `run` is a finding.
struct Target {
  Target(std::string_view name, void (*run)(std::string_view input));
};

// Ends the program, and so keeps the input, unless the claim holds.
void require(bool holds, std::string_view claim);

// Lets `read` refuse its input, but only with this status and a message of one line.
template <class Read>
void may_refuse(Read read, int status = status::bad_input) {
  try {
    read();
  } catch (const Error& error) {
    const std::string_view message = error.what();
    require(error.status() == status && !message.empty() && message.find('\n') == message.npos,
            fmt::format("a refusal has status {} and one line: {}", status, message));
  }
}

// Writes a file in the working folder, which is private, and returns its name.
std::string write_file(const std::string& name, std::string_view content);

// The input in pieces of one size, as a stream may deliver it.
std::vector<std::string_view> pieces_of(std::string_view input, std::size_t size);

}  // namespace bugle::fuzz
