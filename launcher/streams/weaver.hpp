#pragma once

#include <cstddef>
#include <deque>
#include <functional>
#include <map>
#include <optional>
#include <string>

#include "runtime/wire/messages.hpp"

namespace bugle::streams {

// Joins the output of many ranks for one destination, with no I/O. While one rank is in the middle
// of a line the others wait, until that line ends or the caller's patience does.
class Weaver {
 public:
  struct Piece {
    Rank rank;
    std::string prefix;  // for the start of each line
    std::string bytes;   // empty: that stream has ended
    wire::Stream stream = wire::Stream::out;
  };

  explicit Weaver(std::function<void(std::string)> emit) : emit_(std::move(emit)) {}

  void add(Piece piece);
  bool is_holding() const { return !held_.empty(); }
  void release_all();

  // One of Bugle's own lines, which never waits and always has a line to itself.
  void interject(const std::string& line);

 private:
  void write(Piece piece);
  void release_while_free();

  std::function<void(std::string)> emit_;
  std::optional<Rank> in_line_;  // whose line is unfinished
  wire::Stream line_stream_ = wire::Stream::out;
  bool line_may_go_on_ = false;  // false once that rank's stream has ended
  std::map<Rank, std::deque<Piece>> held_;
  std::size_t held_bytes_ = 0;
};

}  // namespace bugle::streams
