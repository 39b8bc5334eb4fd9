#pragma once

#include <cstdint>
#include <optional>

#include "runtime/wire/messages.hpp"

namespace bugle::pmi {

// Counts one host's part in the fences of a whole job, to notice one that waits for a rank that has
// left. Hosts differ in how far they have got, so the news of a departure comes with its count.
class FenceTally {
 public:
  // Some of this host's ranks are in the next fence; all of them are.
  void begin() { is_begun_ = true; }
  void complete() {
    is_begun_ = false;
    ++completed_;
  }

  void leave(Rank rank) {
    if (!own_) own_ = {rank, completed_};
  }
  void hear_of(const wire::Departure& departure) { heard_ = departure; }

  // The first of this host's ranks to leave.
  const std::optional<wire::Departure>& departure() const { return own_; }

  std::optional<Rank> awaited_in_vain() const {
    const auto& gone = own_ ? own_ : heard_;
    const bool is_stuck = gone && completed_ + (is_begun_ ? 1 : 0) > gone->fences;
    return is_stuck ? std::optional(gone->rank) : std::nullopt;
  }

 private:
  std::uint64_t completed_ = 0;
  bool is_begun_ = false;
  std::optional<wire::Departure> own_;
  std::optional<wire::Departure> heard_;
};

}  // namespace bugle::pmi
