#pragma once

#include <exception>
#include <string>

#include "runtime/error.hpp"

namespace bugle::os {

// What this process has run out of, found by trying, and how to get more. Empty if nothing.
std::string shortage();

// Throws unless there is room for hwloc and OpenPMIx, which crash when an allocation fails.
void need_spare_memory();

// Any exception as a message for the user. Libraries rarely name the limit that they have met.
Error as_error(const std::exception& exception);

}  // namespace bugle::os
