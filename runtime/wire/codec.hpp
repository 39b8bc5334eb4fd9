#pragma once

#include <string>
#include <string_view>

#include "runtime/wire/messages.hpp"

namespace bugle::wire {

std::string encode(const Message& message);

// Only ever given bytes that a link has authenticated.
Message decode(std::string_view bytes);

std::string digest(const Topology& topology);

}  // namespace bugle::wire
