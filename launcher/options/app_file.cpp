#include "launcher/options/app_file.hpp"

#include <optional>
#include <string_view>
#include <utility>

#include "runtime/error.hpp"
#include "runtime/text/lines.hpp"
#include "runtime/text/words.hpp"

namespace bugle::options {
namespace {

bool is_among(char letter, std::string_view letters) {
  return letters.find(letter) != std::string_view::npos;
}

// Open MPI 4's, though not a path that starts with two slashes.
bool starts_comment(std::string_view rest) {
  return rest.starts_with("//") &&
         rest.substr(2, rest.find_first_of(text::white_space) - 2).find('/') ==
             std::string_view::npos;
}

// Nothing if a quote is left open.
std::optional<std::vector<std::string>> split_words(std::string_view line) {
  std::vector<std::string> words;
  bool in_word = false;
  char quote = 0;
  for (std::size_t at = 0; at < line.size(); ++at) {
    const char letter = line[at];
    if (quote == 0 && is_among(letter, text::white_space)) {
      in_word = false;
      continue;
    }
    if (!in_word && starts_comment(line.substr(at))) break;
    if (!std::exchange(in_word, true)) words.emplace_back();
    const bool escapes = letter == '\\' && at + 1 < line.size() &&
                         (quote == 0 || (quote == '"' && is_among(line[at + 1], "\"\\$`")));
    if (escapes) {
      words.back() += line[++at];
    } else if (letter == quote) {
      quote = 0;
    } else if (quote == 0 && is_among(letter, "\"'")) {
      quote = letter;
    } else {
      words.back() += letter;
    }
  }
  return quote == 0 ? std::optional(std::move(words)) : std::nullopt;
}

bool is_continued(std::string_view line) {
  const auto backslashes = line.size() - (line.find_last_not_of('\\') + 1);
  return backslashes % 2 == 1;
}

std::vector<text::Line> join_continued(std::vector<text::Line> lines) {
  std::vector<text::Line> joined;
  std::size_t continued_at = 0;
  for (auto& line : lines) {
    const bool continued = is_continued(line.text);
    if (continued) line.text.back() = ' ';
    if (line.number == continued_at) {
      joined.back().text += line.text;
    } else {
      joined.push_back(line);
    }
    continued_at = continued ? line.number + 1 : 0;
  }
  return joined;
}

}  // namespace

std::vector<AppLine> read_app_lines(const std::string& path) {
  std::vector<AppLine> lines;
  for (const auto& line : join_continued(text::read_lines(path, "app file"))) {
    auto words = split_words(line.text);
    if (!words) {
      throw bad_input("{}:{}: a quote is not closed (a # after a space starts a comment)", path,
                      line.number);
    }
    // A line break parts two programs already.
    if (!words->empty() && words->front() == ":") words->erase(words->begin());
    lines.push_back({line.number, std::move(*words)});
  }
  return lines;
}

}  // namespace bugle::options
