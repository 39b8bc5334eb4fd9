#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "runtime/job/environment.hpp"
#include "runtime/job/hfi_unit.hpp"

namespace bugle::hfi {

// Only endpoints with equal keys can talk to each other. It is PSM2's UUID.
using JobKey = std::array<std::uint8_t, 16>;

// The key in the text of a UUID, or of Open MPI's key: 32 hexadecimal digits and any dashes. Other
// text, such as a job's name, is hashed.
JobKey key_from(std::string_view text);

// As 01234567-89ab-cdef-0123-456789abcdef.
std::string as_uuid(const JobKey& key);

// Where libfabric's psm2 provider, and so MPICH, looks for the key. libbugle does too.
constexpr std::string_view key_variable = "FI_PSM2_UUID";

enum class Policy : std::uint8_t {
  round_robin,      // over the units near the rank
  round_robin_all,  // over all units, from one that the key picks
  packed,           // the first unit until it is full
};

// The most ranks that PSM2 lets share a context.
constexpr std::uint32_t max_ranks_per_context = 8;

// What the user asks of PSM2, by its own variables.
struct Request {
  std::optional<UnitId> unit;                               // HFI_UNIT
  std::uint32_t port = 0;                                   // HFI_PORT; 0 for any
  Policy policy = Policy::round_robin;                      // HFI_SELECTION_ALG
  std::uint32_t ranks_per_context = max_ranks_per_context;  // at most
  bool several_rails = false;                               // PSM2_MULTIRAIL
  JobKey key{};
  std::string warning;         // for the user, about an unknown policy; or empty
  bool tunes_sharing = false;  // by any variable
  bool operator==(const Request&) const = default;
};

// The key is that in `key_variable`, or else comes from `job`, which is any text that all ranks of
// this job and of no other have. A malformed unit or port is an Error.
Request read_request(const Environment& environment, std::string_view job);

}  // namespace bugle::hfi
