#pragma once

#include "transport/directory.hpp"
#include "transport/wire.hpp"

namespace bugle::transport {

// Every rank calls this. Either all get a wire of one kind, from the best component that all of
// them can use, or all throw the same Error. It puts the wire's address, and fences.
std::unique_ptr<Wire> open_together(const Directory& directory, Opening opening);

std::string address_of(const Directory& directory, Rank peer);

}  // namespace bugle::transport
