#pragma once

#include <string>
#include <vector>

#include "runtime/job/hfi_unit.hpp"
#include "runtime/job/placement.hpp"

namespace bugle::launcher {

// How sure it is that a program will open HFI contexts, which decides what may stop its job.
enum class HfiUse : std::uint8_t {
  unknown,  // nothing does, though a shortage of contexts is pointed out
  likely,   // a shortage does; where the links are down its library takes another network
  certain,
};

// `links_fabric_library` is as in LibraryFiles.
HfiUse judge_hfi_use(const Environment& environment, bool links_fabric_library, bool on_one_host);

struct HfiProblem {
  struct Host {
    const std::string* name;
    const hfi::Units* units;
  };
  struct Program {
    Environment environment;  // the user's
    HfiUse use;
  };

  std::vector<Host> hosts;
  std::vector<Program> programs;
  std::string job_key;
};

// Puts each rank's units among its seat's variables, choosing once for all hosts that are alike.
// Returns what the user should be told.
std::vector<std::string> seat_on_hfi_units(Placement& placement, const HfiProblem& problem);

}  // namespace bugle::launcher
