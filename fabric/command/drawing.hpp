#pragma once

#include <span>
#include <string>

#include "fabric/fabric.hpp"

namespace bugle::fabric {

// In Graphviz's language. `loads` is by channel, or empty.
std::string as_dot(const Fabric& fabric, std::span<const std::uint64_t> loads);

// Has Graphviz make a picture in a format such as "svg".
std::string render(const std::string& dot, const std::string& format);

}  // namespace bugle::fabric
