#include "launcher/streams/weaver.hpp"

#include <algorithm>
#include <bit>
#include <boost/endian/conversion.hpp>
#include <cstring>

namespace bugle::streams {
namespace {

constexpr std::size_t max_held_bytes = 16 << 20;

constexpr std::size_t word_bytes = sizeof(std::uint64_t);

// How many of the eight bytes at `at` come before a newline.
std::size_t bytes_before_newline(const char* at) {
  constexpr std::uint64_t ones = 0x0101010101010101;
  const auto word =
      boost::endian::load_little_u64(reinterpret_cast<const unsigned char*>(at)) ^ (ones * '\n');
  return std::countr_zero((word - ones) & ~word & (ones << 7)) / word_bytes;
}

// Lines are short, so a word at a time beats a call of memchr and two of memcpy for each. Reads and
// writes may run a word over, into padding. Blocks stay small enough for the cache.
void emit_with_prefixes(std::string bytes, std::string prefix, bool at_line_start,
                        const std::function<void(std::string)>& emit) {
  constexpr std::size_t block_bytes = 96 << 10;
  const auto size = bytes.size();
  const auto prefix_size = prefix.size();
  bytes.append(word_bytes, '\0');
  prefix.append(word_bytes, '\0');
  const char* const tag = prefix.data();
  const char* in = bytes.data();
  for (const char* const end = in + size; in < end;) {
    std::string block(std::min<std::size_t>(block_bytes, 4 * (end - in)) + prefix.size(), '\0');
    char* out = block.data();
    for (const char* const full = out + block.size() - prefix.size(); in < end && out < full;) {
      if (at_line_start) {
        for (std::size_t at = 0; at < prefix_size; at += word_bytes)
          std::memcpy(out + at, tag + at, word_bytes);
        out += prefix_size;
      }
      std::memcpy(out, in, word_bytes);
      const auto before = bytes_before_newline(in);
      at_line_start = before < word_bytes;
      const auto step = std::min<std::size_t>(at_line_start ? before + 1 : word_bytes, end - in);
      in += step;
      out += step;
    }
    block.resize(out - block.data());
    emit(std::move(block));
  }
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
  if (piece.prefix.empty()) return emit_(std::move(piece.bytes));
  emit_with_prefixes(std::move(piece.bytes), std::move(piece.prefix), !continues, emit_);
}

void Weaver::interject(const std::string& line) {
  release_all();
  emit_((in_line_ ? "\n" : "") + line + '\n');
  in_line_.reset();
  line_may_go_on_ = false;
}

}  // namespace bugle::streams
