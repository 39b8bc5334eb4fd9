#include "daemon/pmi/pmix_version.hpp"

#include <pmix.h>

#include <algorithm>

#include "runtime/job/departures.hpp"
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

// The namespace, the rank and the version follow one another.
Handshake parse_handshake(std::string_view bytes) {
  const auto start = bytes.find(job_name_prefix);
  const auto end = bytes.find('\0', start);
  if (end == std::string_view::npos) return {};
  const auto rest = bytes.substr(std::min(end + 1 + sizeof(pmix_rank_t), bytes.size()));
  return {std::string(bytes.substr(start, end - start)),
          std::string(bytes.substr(end + 1, sizeof(pmix_rank_t))),
          std::string(rest.substr(0, rest.find('\0')))};
}

// The library's own name comes first.
std::string server_version_name() { return text::split(::PMIx_Get_version(), " ").at(1); }

Version server_version() {
  static const Version version = parse_version(server_version_name());
  return version;
}

}  // namespace bugle::pmi
