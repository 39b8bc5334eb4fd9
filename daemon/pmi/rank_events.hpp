#pragma once

#include <string>

#include "runtime/job/ids.hpp"

namespace bugle::pmi {

// What a rank tells its daemon, in any of the three protocols.
class RankEvents {
 public:
  virtual ~RankEvents() = default;
  virtual void joined(Rank rank) = 0;
  virtual void finalized(Rank rank) = 0;
  virtual void aborted(Rank rank, int code, const std::string& message) = 0;
};

}  // namespace bugle::pmi
