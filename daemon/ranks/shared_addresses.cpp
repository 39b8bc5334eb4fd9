#include "daemon/ranks/shared_addresses.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

namespace bugle::ranks {

Environment avoid_addresses(const std::vector<std::string>& shared,
                            const std::vector<os::Interface>& interfaces, const Hardware& hardware,
                            const LibraryFiles& library, const Environment& users) {
  std::set<std::string> bad;
  for (const auto& each : interfaces) {
    if (std::ranges::find(shared, each.address) != shared.end()) bad.insert(each.name);
  }
  const auto good = std::ranges::find_if(
      interfaces, [&](const auto& each) { return each.is_routable && !bad.contains(each.name); });
  if (bad.empty() || good == interfaces.end()) return {};

  Environment variables{{"FI_TCP_IFACE", good->name}, {"FI_SOCKETS_IFACE", good->name}};
  // Open MPI refuses a list of each kind, and a list of ours replaces its own "lo,sppp".
  if (!library.chooses_interfaces && !has_prefix(users, "OMPI_MCA_btl_tcp_if_")) {
    variables["OMPI_MCA_btl_tcp_if_exclude"] = fmt::format("lo,sppp,{}", fmt::join(bad, ","));
  }
  if (!hardware.fabric) variables["UCX_NET_DEVICES"] = fmt::format("^{}", fmt::join(bad, ","));
  return variables;
}

}  // namespace bugle::ranks
