#pragma once

#include <fmt/core.h>

#include <stdexcept>
#include <string>
#include <utility>

namespace bugle {

// The exit statuses that are Bugle's own, as opposed to a rank's.
namespace status {
constexpr int bad_input = 2;
constexpr int timed_out = 124;
constexpr int runtime_failure = 125;
constexpr int cannot_run = 126;
constexpr int not_found = 127;
constexpr int by_signal(int signal) { return 128 + signal; }
// Only 8 bits survive, and an abort with 256 must not look like success.
constexpr int of_code(int code) { return (code & 0xff) == 0 && code != 0 ? 1 : code & 0xff; }
}  // namespace status

// A failure with its one message for the user, which names the cause and what to do.
class Error : public std::runtime_error {
 public:
  Error(int status, const std::string& message) : std::runtime_error(message), status_(status) {}
  int status() const { return status_; }

 private:
  int status_;
};

template <class... Args>
Error bad_input(fmt::format_string<Args...> format, Args&&... args) {
  return {status::bad_input, fmt::format(format, std::forward<Args>(args)...)};
}

template <class... Args>
Error runtime_failure(fmt::format_string<Args...> format, Args&&... args) {
  return {status::runtime_failure, fmt::format(format, std::forward<Args>(args)...)};
}

}  // namespace bugle
