#pragma once

#include <functional>
#include <string>

#include "runtime/wire/questions.hpp"

namespace bugle::pmi {

using OnAnswer = std::function<void(const wire::Answer&)>;

// What a rank tells its daemon, in any of the three protocols.
class RankEvents {
 public:
  virtual ~RankEvents() = default;
  virtual void joined(Rank rank) = 0;
  virtual void finalized(Rank rank) = 0;
  virtual void aborted(Rank rank, int code, const std::string& message) = 0;
  virtual void ask(Rank rank, wire::Question question, OnAnswer on_answer) = 0;
};

}  // namespace bugle::pmi
