#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "runtime/error.hpp"
#include "runtime/job/hfi_unit.hpp"
#include "transport/hfi/request.hpp"

namespace bugle::hfi {

// The units for one rank to try, best first. Never empty.
using UnitOrder = std::vector<UnitId>;

// The units of each rank of a host, from the CPUs of each (none: unbound). Pure. Contexts are
// shared only once no unit has a free one.
//
// Each of these is an Error of its own: no units, no active unit, a named unit or port that is out
// of range or not active, all contexts busy, and too few of them even if shared.
std::vector<UnitOrder> choose(const Units& units, std::span<const CpuSet> ranks,
                              const Request& request);

// The Error for a rank that finds every unit of `tried` full.
Error all_contexts_busy(const UnitOrder& tried);

}  // namespace bugle::hfi
