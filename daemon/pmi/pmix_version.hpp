#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

namespace bugle::pmi {

using Version = std::array<std::uint32_t, 3>;

// Of a name such as "4.2.2rc2".
Version parse_version(std::string_view name);

// Of the OpenPMIx that was loaded, which may be newer than its headers were.
std::string server_version_name();
Version server_version();

}  // namespace bugle::pmi
