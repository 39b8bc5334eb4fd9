#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "runtime/mca/sources.hpp"

namespace bugle::options {

// The parameters and options of Bugle's that one of ORTE's or PRRTE's parameters stands for, which
// may be none. Nothing where no rule has its name.
std::optional<std::vector<mca::Assignment>> apply_orte_rule(const mca::Assignment& assignment);
bool has_orte_rule(std::string_view name);

// Whether it tunes a part of ORTE or PRRTE that Bugle does not have.
bool is_needless(std::string_view name);

// An Error if the name is nearly one that has a rule.
void refuse_if_misspelt(const mca::Assignment& assignment);

// Whether Open MPI would read its value as true.
bool is_on(const mca::Assignment& assignment);

}  // namespace bugle::options
