#pragma once

#include <string>
#include <string_view>

#include "runtime/job/ids.hpp"

// What a daemon and libbugle's PMIx client share about a rank that leaves before a fence.
namespace bugle {

constexpr std::string_view job_name_prefix = "bugle-";

// A query for this and then a job's name gives the first of its ranks on this host to have left.
constexpr std::string_view departure_query = "bugle.left.";

inline std::string waits_in_vain_for(Rank rank) {
  return "rank " + std::to_string(rank) + " ended while others waited for it at a fence";
}

}  // namespace bugle
