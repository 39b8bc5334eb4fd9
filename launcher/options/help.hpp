#pragma once

#include <string>

namespace bugle::options {

// The options that most jobs need, with examples.
std::string summary();

// Every option of the table.
std::string manual();

}  // namespace bugle::options
