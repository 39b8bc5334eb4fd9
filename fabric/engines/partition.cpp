#include "fabric/engines/partition.hpp"

#include "runtime/error.hpp"

#ifdef BUGLE_METIS
#include <metis.h>

#include <algorithm>
#include <map>

namespace bugle::fabric {
namespace {

// In compressed rows. Parallel cables make one heavier edge.
struct Graph {
  explicit Graph(const Fabric& fabric) {
    for (const SwitchId id : fabric.switch_ids()) {
      std::map<SwitchId, idx_t> cables;
      for (const ChannelId channel : fabric.channels_from(id))
        ++cables[fabric.channels()[channel].to];
      for (const auto& [neighbour, count] : cables) {
        neighbours.push_back(static_cast<idx_t>(neighbour));
        edge_weights.push_back(count);
      }
      starts.push_back(static_cast<idx_t>(neighbours.size()));
      // METIS prints complaints about parts that come out empty, as they do with weights of 0.
      weights.push_back(static_cast<idx_t>(fabric.host_counts()[id]) + 1);
    }
  }

  std::vector<idx_t> starts{0}, neighbours, weights, edge_weights;
};

}  // namespace

std::vector<Lane> partition(const Fabric& fabric, std::uint32_t parts) {
  std::vector<idx_t> part_of(fabric.size());
  auto size = static_cast<idx_t>(fabric.size());
  auto count = static_cast<idx_t>(parts);
  if (size <= 2 * count) {
    for (idx_t id = 0; id < size; ++id) part_of[id] = id % count;
  } else {
    Graph graph(fabric);
    idx_t constraints = 1;
    idx_t cut = 0;
    const int status =
        METIS_PartGraphRecursive(&size, &constraints, graph.starts.data(), graph.neighbours.data(),
                                 graph.weights.data(), nullptr, graph.edge_weights.data(), &count,
                                 nullptr, nullptr, nullptr, &cut, part_of.data());
    if (status != METIS_OK) throw runtime_failure("METIS failed with status {}", status);
  }
  return {part_of.begin(), part_of.end()};
}

}  // namespace bugle::fabric
#else

std::vector<bugle::fabric::Lane> bugle::fabric::partition(const Fabric&, std::uint32_t parts) {
  throw bad_input(
      "{} virtual lanes need METIS, which this build left out; use --vls 1, or install "
      "METIS and build with -DBUGLE_METIS=ON",
      parts);
}
#endif
