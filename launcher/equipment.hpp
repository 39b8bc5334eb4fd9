#pragma once

#include <map>
#include <vector>

#include "launcher/planner.hpp"

namespace bugle::launcher {

// Of each program, where a daemon was asked after its Hello.
using Libraries = std::map<DaemonId, std::vector<LibraryFiles>>;

// Adds what follows from the hosts' hardware and libraries: the hints, and each rank's HFI units.
void equip(Plan& plan, const Planner& planner, const RollCall& roll_call,
           const Libraries& libraries);

}  // namespace bugle::launcher
