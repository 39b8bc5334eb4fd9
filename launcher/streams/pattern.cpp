#include "launcher/streams/pattern.hpp"

#include <fmt/chrono.h>

namespace bugle::streams {
namespace {

std::string field(char letter, const PatternValues& values) {
  switch (letter) {
    case 'r':
      return std::to_string(values.rank);
    case 'R':
      return fmt::format("{:0{}}", values.rank, std::to_string(values.size).size());
    case 'g':
      return std::to_string(values.job);
    case 'G':
      return std::to_string(values.job - 1);
    case 'h':
      return std::string(values.host);
    case 'p':
      return std::to_string(values.host_index);
    case 's':
      return values.stream == wire::Stream::out ? "stdout" : "stderr";
    case 't':
      return fmt::format("{:%a %b %e %T %Y}", fmt::localtime(std::time(nullptr)));
    case 'e':
      return std::to_string(values.elapsed.count());
    case '%':
      return "%";
    default:
      return {'%', letter};
  }
}

}  // namespace

std::string expand_pattern(std::string_view pattern, const PatternValues& values) {
  std::string result;
  for (std::size_t at = 0; at < pattern.size(); ++at) {
    if (pattern[at] == '%' && at + 1 < pattern.size()) {
      result += field(pattern[++at], values);
    } else {
      result += pattern[at];
    }
  }
  return result;
}

}  // namespace bugle::streams
