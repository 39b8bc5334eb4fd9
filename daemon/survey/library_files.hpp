#pragma once

#include <string_view>

#include "daemon/ranks/program.hpp"
#include "runtime/job/survey.hpp"

namespace bugle::survey {

// `dependencies` is the dynamic loader's list of the program's libraries, as ldd prints it.
LibraryFiles read_library_files(const ranks::Program& program, std::string_view dependencies);

// For a program that is not linked with Open MPI: whether the one that it may load later does.
bool likely_chooses_interfaces(const Environment& environment);

}  // namespace bugle::survey
