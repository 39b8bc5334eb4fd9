#pragma once

#include <string>
#include <string_view>

namespace bugle::mca {

// Whose parameter a name is, or is meant to be.
enum class Owner { bugle, open_mpi, unknown };

Owner owner_of(std::string_view name);

// Whether a parameter is one that libbugle reads, in a rank.
bool is_for_ranks(std::string_view name);

// In lower case, where that is how its owner spells it.
std::string canonical_name(std::string_view name);

// Among Bugle's parameters.
std::string nearest_parameter(std::string_view name);

}  // namespace bugle::mca
