#pragma once

#include <fmt/core.h>

#include <cstdint>
#include <optional>
#include <string_view>
#include <utility>

#include "runtime/error.hpp"

namespace bugle::fabric {

// A file's content, and its name for messages.
struct Source {
  std::string_view name;
  std::string_view text;
};

template <class... Args>
Error fault_at(std::string_view file, std::size_t line, fmt::format_string<Args...> format,
               Args&&... args) {
  return bad_input("{}:{}: {}", file, line, fmt::format(format, std::forward<Args>(args)...));
}

// Walks through a text line by line, and through a line from left to right, without copying: tables
// run to a gigabyte. Whatever takes something skips the blanks before it, and on failure no more.
class Scanner {
 public:
  explicit Scanner(Source source) : name_(source.name), later_(source.text) {}

  bool next_line();
  std::size_t line_number() const { return line_number_; }
  std::string_view rest() const { return rest_; }

  // Whether only blanks and a # comment are left.
  bool at_end();

  // `word` is in lower case, and matches in any case.
  bool take(std::string_view word);
  std::optional<std::uint64_t> take_decimal() { return take_digits(10); }
  std::optional<std::uint64_t> take_hexadecimal() { return take_digits(16); }

  // Hexadecimal after 0x and otherwise decimal, as a whole word.
  std::optional<std::uint64_t> take_number();

  // The text before the first, or last, `mark`. The mark goes too.
  std::optional<std::string_view> take_until(char mark) { return cut_at(rest_.find(mark)); }
  std::optional<std::string_view> take_until_last(char mark) { return cut_at(rest_.rfind(mark)); }

  // Moves past the next `word`.
  bool seek(std::string_view word);

  template <class... Args>
  Error fault(fmt::format_string<Args...> format, Args&&... args) const {
    return fault_at(name_, line_number_, format, std::forward<Args>(args)...);
  }

 private:
  void skip_blanks();
  std::optional<std::uint64_t> take_digits(int base);
  std::optional<std::string_view> cut_at(std::size_t position);

  std::string_view name_;
  std::string_view later_;
  std::string_view rest_;
  std::size_t line_number_ = 0;
  std::size_t to_line_feed_ = 0;  // from the start of later_, if that is not 0
};

}  // namespace bugle::fabric
