#include <fmt/format.h>

#include "runtime/error.hpp"
#include "runtime/mca/sources.hpp"
#include "runtime/text/lines.hpp"
#include "runtime/text/words.hpp"

namespace bugle::mca {
namespace {

bool is_quote(char letter) { return letter == '"' || letter == '\''; }

std::size_t closing_quote(std::string_view line, std::size_t opening, const std::string& source) {
  const auto closing = line.find(line[opening], opening + 1);
  if (closing == std::string_view::npos) {
    throw bad_input("{}: a quote is not closed (a # after a space starts a comment)", source);
  }
  return closing;
}

// Only quotes around the whole value go: those in `"/my tools/ssh" -p 22` are part of it.
std::string unquote(std::string_view value, const std::string& source) {
  const bool quoted =
      !value.empty() && is_quote(value[0]) && closing_quote(value, 0, source) == value.size() - 1;
  return std::string(quoted ? value.substr(1, value.size() - 2) : value);
}

// Takes a word off the front of `line`, in which quotes protect white space.
std::string take_word(std::string_view& line, const std::string& source) {
  std::string word;
  std::size_t at = 0;
  for (; at < line.size() && text::white_space.find(line[at]) == std::string_view::npos; ++at) {
    if (is_quote(line[at])) {
      const auto closing = closing_quote(line, at, source);
      word += line.substr(at + 1, closing - at - 1);
      at = closing;
    } else {
      word += line[at];
    }
  }
  line = text::trim(line.substr(at));
  return word;
}

// One "--mca name value" or "-x NAME=value" off the front of `line`.
Assignment take_option(std::string_view& line, const std::string& source) {
  const std::string option = take_word(line, source);
  const bool is_mca = option == "--mca" || option == "-mca";
  if (!is_mca && option != "-x") {
    throw bad_input("{}: expected --mca NAME VALUE or -x NAME=VALUE, not {:?}", source,
                    option.substr(0, 80));
  }
  std::string name = is_mca ? take_word(line, source) : option;
  if (line.empty()) {
    throw bad_input("{}: {} needs {}", source, option, is_mca ? "a name and a value" : "a name");
  }
  return {std::move(name), {take_word(line, source), source}};
}

Assignment parse_assignment(std::string_view line, const std::string& source) {
  const auto equals = line.find('=');
  if (equals == std::string_view::npos) {
    throw bad_input("{}: expected NAME = VALUE, not {:?}", source, line.substr(0, 80));
  }
  return {std::string(text::trim(line.substr(0, equals))),
          {unquote(text::trim(line.substr(equals + 1)), source), source}};
}

}  // namespace

std::vector<Assignment> read_parameter_file(const std::string& path) {
  std::vector<Assignment> assignments;
  for (const auto& line : text::read_lines(path, "parameter file")) {
    const auto source = fmt::format("{}:{}", path, line.number);
    std::string_view rest = line.text;
    if (rest.starts_with('-')) {
      while (!rest.empty()) assignments.push_back(take_option(rest, source));
    } else {
      assignments.push_back(parse_assignment(rest, source));
    }
  }
  return assignments;
}

}  // namespace bugle::mca
