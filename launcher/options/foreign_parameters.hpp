#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "runtime/job/environment.hpp"
#include "runtime/mca/sources.hpp"

namespace bugle::options {

// What stands in Bugle for a parameter of ORTE's or PRRTE's: perhaps nothing, with a note that
// says so. Any other parameter stands for itself.
std::vector<mca::Assignment> translate_parameter(const mca::Assignment& assignment,
                                                 std::vector<std::string>& notes);

// Bugle's parameters that the OMPI_MCA_, PRTE_MCA_ and HYDRA_ variables imply.
std::vector<mca::Assignment> implied_parameters(const Environment& environment);

// Some parameters and variables stand for an option. These two also return those, under the
// option's name.
std::vector<mca::Assignment> translate_with_options(const mca::Assignment& assignment,
                                                    std::vector<std::string>& notes);
std::vector<mca::Assignment> implied_with_options(const Environment& environment);

inline bool is_option(const mca::Assignment& assignment) {
  return assignment.name.starts_with('-');
}

// Whether it is Bugle's, ORTE's or PRRTE's, and so not the MPI library's.
bool is_launcher_parameter(std::string_view name);

std::string no_effect_note(std::string_view name, std::string_view source);

}  // namespace bugle::options
