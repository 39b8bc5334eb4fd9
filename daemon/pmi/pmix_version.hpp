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

// Who a client says that it is, in its first words. All are empty for one that is no rank.
struct Handshake {
  std::string job;
  std::string rank;  // as bytes
  std::string version;
};
Handshake parse_handshake(std::string_view bytes);

}  // namespace bugle::pmi
