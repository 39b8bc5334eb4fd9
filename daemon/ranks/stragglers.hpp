#pragma once

#include <chrono>
#include <functional>
#include <string>

#include "daemon/ranks/keeper.hpp"
#include "daemon/ranks/output_pipe.hpp"
#include "runtime/os/loop.hpp"

namespace bugle::ranks {

// Watches the children that ranks leave behind when they succeed. They may finish their work, but
// cannot keep the job alive by idling.
class Stragglers {
 public:
  struct Events {
    std::function<void(const std::string& note)> note;
    os::Task idle;
    std::function<bool()> any_is_a_rank;  // between MPI_Init and MPI_Finalize
  };

  Stragglers(os::Loop& loop, const Keeper& keeper, const OutputWindow& output, Events events);

 private:
  void look();

  const Keeper& keeper_;
  const OutputWindow& output_;
  Events events_;
  os::Timer timer_;
  std::chrono::milliseconds waited_{0};
  std::chrono::milliseconds idle_{0};
  std::uint64_t cpu_ticks_ = 0;
  std::uint64_t output_bytes_;
};

}  // namespace bugle::ranks
