#include "launcher/streams/weaver.hpp"

#include <algorithm>

namespace bugle::streams {
namespace {

constexpr std::size_t max_held_bytes = 16 << 20;

std::string with_prefixes(std::string_view bytes, std::string_view prefix, bool at_line_start) {
  std::string result(
      bytes.size() + (std::count(bytes.begin(), bytes.end(), '\n') + 1) * prefix.size(), '\0');
  char* out = result.data();
  for (; !bytes.empty(); at_line_start = true) {
    const auto line = bytes.substr(0, std::min(bytes.find('\n'), bytes.size() - 1) + 1);
    if (at_line_start) out += prefix.copy(out, prefix.size());
    out += line.copy(out, line.size());
    bytes.remove_prefix(line.size());
  }
  result.resize(out - result.data());
  return result;
}

}  // namespace

void Weaver::add(Piece piece) {
  if (line_may_go_on_ && in_line_ != piece.rank) {
    held_bytes_ += piece.bytes.size();
    held_[piece.rank].push_back(std::move(piece));
    if (held_bytes_ > max_held_bytes) release_all();
    return;
  }
  write(std::move(piece));
  release_while_free();
}

void Weaver::release_while_free() {
  while (!line_may_go_on_ && !held_.empty()) {
    auto next = held_.extract(held_.begin());
    for (auto& piece : next.mapped()) {
      held_bytes_ -= piece.bytes.size();
      write(std::move(piece));
    }
  }
}

void Weaver::release_all() {
  while (!held_.empty()) {
    line_may_go_on_ = false;
    release_while_free();
  }
}

// Without prefixes the bytes stay exactly the ranks' own. With them, a line that is cut short is
// ended, so that every line has its tag, and only at its start.
void Weaver::write(Piece piece) {
  const bool continues = in_line_ == piece.rank && line_stream_ == piece.stream;
  if (piece.bytes.empty()) {
    if (continues) line_may_go_on_ = false;
    return;
  }
  line_stream_ = piece.stream;
  if (!piece.prefix.empty() && in_line_ && !continues) emit_("\n");
  line_may_go_on_ = piece.bytes.back() != '\n';
  in_line_ = line_may_go_on_ ? std::optional(piece.rank) : std::nullopt;
  emit_(piece.prefix.empty() ? std::move(piece.bytes)
                             : with_prefixes(piece.bytes, piece.prefix, !continues));
}

void Weaver::interject(const std::string& line) {
  release_all();
  emit_((in_line_ ? "\n" : "") + line + '\n');
  in_line_.reset();
  line_may_go_on_ = false;
}

}  // namespace bugle::streams
