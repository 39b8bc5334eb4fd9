#pragma once

#include <cstdint>
#include <string_view>

#include "transport/hfi/choice.hpp"

namespace bugle::hfi {

// The units that Bugle chose for a rank, as "1,0". An HFI_UNIT that is not the first is the user's.
constexpr std::string_view decision_variable = "BUGLE_HFI_UNITS";

// All that a rank knows of its place on its host.
struct Place {
  std::uint32_t local_rank = 0;
  std::uint32_t local_size = 1;
  CpuSet cpus;  // those that it may run on
};

// The units for this rank to try: the user's HFI_UNIT, or else Bugle's decision, or else its own,
// which ignores free contexts because its siblings are taking them. Errors are those of `choose`.
// `request` is read from `environment`.
//
// PSM2 lets HFI_UNIT override the unit that it is asked to open, so set it anew for each try.
UnitOrder own_units(const Units& units, const Request& request, const Environment& environment,
                    const Place& place);

}  // namespace bugle::hfi
