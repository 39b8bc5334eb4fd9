// Cray's Catamount. The calls are weak, so they are found wherever the process has them.

#include "ess/folder/exchange.hpp"
#include "ess/variables.hpp"

extern "C" {
struct CnosProcess {
  int nid;
  int pid;
};
[[gnu::weak]] int cnos_get_rank();
[[gnu::weak]] int cnos_get_size();
[[gnu::weak]] int cnos_get_nidpid_map(CnosProcess** map);
}

namespace bugle::ess {
namespace {

Start start(const mca::Settings& settings, const Environment& environment) {
  const int rank = cnos_get_rank();
  const int size = cnos_get_size();
  if (rank < 0 || rank >= size) {
    throw runtime_failure("cnos_get_rank gives {}, but cnos_get_size gives {}", rank, size);
  }
  CnosProcess* map = nullptr;
  if (const int entries = cnos_get_nidpid_map(&map); entries < size || map == nullptr) {
    throw runtime_failure("cnos_get_nidpid_map gives {} entries for {} ranks", entries, size);
  }
  // No two running jobs have the same first process.
  Place place{.job = fmt::format("cnos.{}.{}", map[0].nid, map[0].pid),
              .rank = static_cast<Rank>(rank),
              .size = static_cast<std::uint32_t>(size),
              .host_of = [map](Rank peer) { return fmt::format("n{}", map[peer].nid); }};
  place.host = place.host_of(place.rank);
  for (Rank peer = 0; peer < place.size; ++peer) {
    if (map[peer].nid == map[rank].nid) place.neighbours.push_back(peer);
  }
  return {place, folder::exchange(settings, environment, place)};
}

mca::Offer<Starter> open(const mca::Settings&, const Context&) {
  if (cnos_get_rank && cnos_get_size && cnos_get_nidpid_map) return offer(&start);
  return mca::Unavailable{"this process lacks the CNOS calls"};
}

const mca::Component component{framework, "cnos", 60,
                               "Asks Cray's Catamount; ranks meet in a shared folder.", &open};

}  // namespace
}  // namespace bugle::ess
