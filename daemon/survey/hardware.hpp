#pragma once

#include <filesystem>

#include "runtime/job/survey.hpp"

namespace bugle::survey {

// From the names under `root`'s sys/class and dev. Where it cannot look, it assumes everything.
Hardware find_hardware(const std::filesystem::path& root = "/");

}  // namespace bugle::survey
