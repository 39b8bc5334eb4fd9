#include "daemon/pmi/pmix_version.hpp"

#include <pmix.h>

#include <algorithm>

#include "runtime/text/words.hpp"

namespace bugle::pmi {

Version parse_version(std::string_view name) {
  const auto parts = text::split(name, ".ar ");
  Version version{};
  for (std::size_t at = 0; at < std::min(parts.size(), version.size()); ++at) {
    version.at(at) = text::parse_count(parts[at]).value_or(0);
  }
  return version;
}

// The library's own name comes first.
std::string server_version_name() { return text::split(::PMIx_Get_version(), " ").at(1); }

Version server_version() {
  static const Version version = parse_version(server_version_name());
  return version;
}

}  // namespace bugle::pmi
