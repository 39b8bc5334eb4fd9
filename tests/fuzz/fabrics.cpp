// The files that bugle-fabric reads. Whatever parses goes on to be routed or verified.

#include "fabric/engines/engine.hpp"
#include "fabric/multicast.hpp"
#include "fabric/topology.hpp"
#include "fabric/verify.hpp"
#include "tests/fuzz/target.hpp"

namespace bugle::fuzz {
namespace {

using namespace fabric;

// Three switches in a ring, with LIDs 1 to 3, and two hosts, with LIDs 4 to 6.
const Fabric& ring() {
  static const Fabric fabric({{1, "a", {1}, 3}, {2, "b", {2}, 3}, {3, "c", {3}, 3}},
                             {{0x11, "aa", {4, 1}, 0, 3}, {0x12, "bb", {6}, 1, 3}},
                             {{0, 1, 1, 2}, {1, 1, 2, 2}, {2, 1, 0, 2}});
  return fabric;
}

Routes route(const Fabric& fabric) {
  return framework.select({}, {&fabric, nullptr}).module->route(no_progress);
}

void topology(std::string_view input) {
  may_refuse([&] {
    const Fabric fabric = parse_topology({"file", input}).fabric;
    const Routes routes = route(fabric);
    require(verify(fabric, routes.tables, routes.lanes).passes(routes.covers_switches),
            "the routes pass the verifier");
  });
}

void tables(std::string_view input) {
  may_refuse([&] {
    const Tables read = parse_tables(ring(), {"file", input});
    verify(ring(), read, LaneMap(ring()));
    std::string written;
    write_tables(ring(), read, PortGuids::include, [&](auto text) { written += text; });
    require(parse_tables(ring(), {"file", written}) == read, "tables survive being written");
  });
}

void lanes(std::string_view input) {
  static const Routes routes = route(ring());
  may_refuse([&] {
    require(verify(ring(), routes.tables, parse_lane_map(ring(), {"file", input})).passes(false),
            "sound routes are sound on any lanes");
  });
}

void groups(std::string_view input) {
  may_refuse([&] {
    const Groups read = parse_groups(ring(), {"file", input});
    require(span_groups(ring(), read).size() == read.size(), "each group gets a tree");
  });
}

const Target targets[]{{"fabric-topology", topology},
                       {"fabric-tables", tables},
                       {"fabric-lanes", lanes},
                       {"fabric-groups", groups}};

}  // namespace
}  // namespace bugle::fuzz
