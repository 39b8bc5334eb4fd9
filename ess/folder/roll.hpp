#pragma once

#include <fmt/core.h>

#include <cstdint>
#include <string>
#include <vector>

#include "runtime/job/ids.hpp"
#include "runtime/text/words.hpp"

namespace bugle::ess::folder {

// The ranks that one rank has heard from, itself included.
class Roll {
 public:
  explicit Roll(std::uint32_t size, Rank own = 0) : has_come_(size), missing_(size) { mark(own); }

  void mark(Rank rank) {
    if (!has(rank)) --missing_;
    has_come_[rank] = true;
  }

  bool has(Rank rank) const { return has_come_[rank]; }
  bool is_complete() const { return missing_ == 0; }

  // "rank 2" or "ranks 0-3,7"
  std::string name_missing() const {
    std::vector<Rank> ranks;
    for (Rank rank = 0; rank < has_come_.size(); ++rank) {
      if (!has(rank)) ranks.push_back(rank);
    }
    return fmt::format("rank{} {:.200}", missing_ == 1 ? "" : "s", text::format_ranges(ranks));
  }

 private:
  std::vector<bool> has_come_;
  std::uint32_t missing_;
};

}  // namespace bugle::ess::folder
