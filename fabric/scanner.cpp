#include "fabric/scanner.hpp"

#include <algorithm>
#include <charconv>

namespace bugle::fabric {
namespace {

constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
constexpr std::string_view no_break_space = "\xC2\xA0";

char lower(char letter) {
  return letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter - 'A' + 'a') : letter;
}

}  // namespace

bool Scanner::next_line() {
  if (later_.empty()) return false;
  if (to_line_feed_ == 0) to_line_feed_ = std::min(later_.find('\n'), later_.size());
  rest_ = later_.substr(0, std::min(later_.substr(0, to_line_feed_).find('\r'), to_line_feed_));
  const auto length = rest_.size() + (later_.substr(rest_.size()).starts_with("\r\n") ? 2 : 1);
  later_.remove_prefix(std::min(length, later_.size()));
  to_line_feed_ -= std::min(length, to_line_feed_);
  if (rest_.starts_with(byte_order_mark)) rest_.remove_prefix(byte_order_mark.size());
  ++line_number_;
  return true;
}

void Scanner::skip_blanks() {
  while (rest_.starts_with(' ') || rest_.starts_with('\t') || rest_.starts_with(no_break_space)) {
    rest_.remove_prefix(rest_[0] == no_break_space[0] ? no_break_space.size() : 1);
  }
}

bool Scanner::at_end() {
  skip_blanks();
  return rest_.empty() || rest_[0] == '#';
}

bool Scanner::take(std::string_view word) {
  skip_blanks();
  if (!std::ranges::equal(rest_.substr(0, word.size()), word, {}, lower)) return false;
  rest_.remove_prefix(word.size());
  return true;
}

std::optional<std::uint64_t> Scanner::take_digits(int base) {
  skip_blanks();
  std::uint64_t value = 0;
  const auto [end, error] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), value, base);
  if (error != std::errc{}) return std::nullopt;
  rest_.remove_prefix(end - rest_.data());
  return value;
}

std::optional<std::uint64_t> Scanner::take_number() {
  skip_blanks();
  const auto before = rest_;
  const auto value = take("0x") ? take_hexadecimal() : take_decimal();
  const auto length = rest_.size();
  if (value && (at_end() || rest_.size() < length)) return value;
  rest_ = before;
  return std::nullopt;
}

std::optional<std::string_view> Scanner::cut_at(std::size_t position) {
  if (position == std::string_view::npos) return std::nullopt;
  const auto before = rest_.substr(0, position);
  rest_.remove_prefix(position + 1);
  return before;
}

bool Scanner::seek(std::string_view word) {
  const auto same = [](char given, char wanted) { return lower(given) == wanted; };
  const auto found = std::search(rest_.begin(), rest_.end(), word.begin(), word.end(), same);
  if (found == rest_.end()) return false;
  rest_.remove_prefix(found - rest_.begin() + word.size());
  return true;
}

}  // namespace bugle::fabric
