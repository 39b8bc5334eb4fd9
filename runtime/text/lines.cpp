#include "runtime/text/lines.hpp"

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <filesystem>
#include <memory>

#include "runtime/error.hpp"
#include "runtime/text/words.hpp"

namespace bugle::text {
namespace {

std::string_view without_mark(std::string_view line) {
  constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
  return line.starts_with(byte_order_mark) ? line.substr(byte_order_mark.size()) : line;
}

std::string_view without_comment(std::string_view line) {
  for (auto at = line.find('#'); at != std::string_view::npos; at = line.find('#', at + 1)) {
    if (at == 0 || trim(line.substr(at - 1, 1)).empty()) return line.substr(0, at);
  }
  return line;
}

std::string read_file(const std::string& path, std::string_view what, std::size_t max_bytes) {
  const auto unreadable = [&] {
    return bad_input("cannot read the {} {}: {}", what, path, std::strerror(errno));
  };
  const auto too_large = [&] {
    return bad_input("the {} {} is larger than the limit of {} MiB", what, path, max_bytes >> 20);
  };
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::fopen(path.c_str(), "re"),
                                                             &std::fclose);
  if (!file) throw unreadable();
  std::string content;
  std::error_code not_regular;
  if (const auto size = std::filesystem::file_size(path, not_regular); !not_regular) {
    if (size > max_bytes) throw too_large();
    content.reserve(size);
  }
  std::array<char, BUFSIZ> block{};
  while (const auto size = std::fread(block.data(), 1, block.size(), file.get())) {
    if (content.size() + size > max_bytes) throw too_large();
    content.append(block.data(), size);
  }
  if (std::ferror(file.get()) != 0) throw unreadable();
  return content;
}

}  // namespace

std::vector<Line> split_lines(std::string_view content) {
  std::vector<Line> lines;
  for (std::size_t start = 0, number = 1; start < content.size(); ++number) {
    const auto end = std::min(content.find_first_of("\r\n", start), content.size());
    // Files joined with cat have a byte-order mark at the start of each part.
    const auto text = trim(without_comment(without_mark(content.substr(start, end - start))));
    if (!text.empty()) lines.push_back({number, std::string(text)});
    start = end + (content.substr(end).starts_with("\r\n") ? 2 : 1);
  }
  return lines;
}

std::string read_text(const std::string& path, std::string_view what, std::size_t max_bytes) {
  std::string content = read_file(path, what, max_bytes);
  if (content.starts_with("\xFF\xFE") || content.starts_with("\xFE\xFF")) {
    throw bad_input("the {} {} is saved as UTF-16; save it as UTF-8", what, path);
  }
  if (content.find('\0') != std::string::npos) {
    throw bad_input("the {} {} holds NUL bytes, so it is binary or UTF-16; save it as UTF-8 text",
                    what, path);
  }
  return content;
}

std::vector<Line> read_lines(const std::string& path, std::string_view what) {
  return split_lines(read_text(path, what));
}

}  // namespace bugle::text
