#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace bugle::text {

constexpr std::size_t max_file_bytes = std::size_t{64} << 20;

struct Line {
  std::size_t number;  // from 1
  std::string text;    // trimmed, and never empty
};

// The lines that say something: no BOM, line ends, blank lines or # comments.
std::vector<Line> split_lines(std::string_view content);

// All of a text file or pipe. `what` ("host file") names it in errors.
std::string read_text(const std::string& path, std::string_view what,
                      std::size_t max_bytes = max_file_bytes);

// Its lines that say something.
std::vector<Line> read_lines(const std::string& path, std::string_view what);

}  // namespace bugle::text
