#pragma once

#include <string_view>

#include "daemon/ranks/program.hpp"
#include "runtime/job/survey.hpp"

namespace bugle::survey {

// `dependencies` is the dynamic loader's list of the program's libraries, as ldd prints it.
LibraryFiles read_library_files(const ranks::Program& program, std::string_view dependencies);

}  // namespace bugle::survey
