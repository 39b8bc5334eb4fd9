#pragma once

#include <cstdint>
#include <string>

#include "runtime/job/hfi_unit.hpp"
#include "runtime/mca/settings.hpp"

namespace bugle::hfi {

// The folder that holds hfi1_N: the parameter transport_hfi_sysfs.
std::string sysfs_folder(const mca::Settings& settings);

// Whether the user has named a folder other than the kernel's.
bool has_other_sysfs(const mca::Settings& settings);

// None where the folder is missing. What cannot be read counts as down, or as zero.
Units read_units(const std::string& sysfs);

// One port as it is now. That of a unit that has vanished has an empty `physical_state`.
Port read_port(const std::string& sysfs, UnitId unit, std::uint32_t port);

// The first active port that `wanted` allows, or null. Port 0 stands for any.
const Port* active_port(const Unit& unit, std::uint32_t wanted = 0);

}  // namespace bugle::hfi
