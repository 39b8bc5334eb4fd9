#pragma once

#include <cstddef>
#include <string>
#include <vector>

namespace bugle::options {

struct AppLine {
  std::size_t number;
  std::vector<std::string> words;
};

// Quotes and backslashes work as in a shell, but nothing is expanded.
std::vector<AppLine> read_app_lines(const std::string& path);

}  // namespace bugle::options
