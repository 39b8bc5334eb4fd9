// Hydra's way: a block of ranks for each host in turn, round and round.

#include "launcher/rmaps/component.hpp"
#include "launcher/rmaps/seating.hpp"

namespace bugle::rmaps {
namespace {

std::uint32_t block_of(const Room& room, const Mapping& mapping) {
  if (mapping.count > 0) return mapping.count;
  return room.stated ? room.slots : 1;
}

// A program goes on where the one before it stopped, in the first lap that is not complete.
std::uint32_t laps_done(const Rooms& rooms, const Mapping& mapping) {
  std::uint32_t laps = max_ranks_per_host;
  for (const Room& room : rooms.all()) {
    const std::uint32_t block = block_of(room, mapping);
    if (block > 0 && room.ranks < room.limit()) laps = std::min(laps, room.ranks / block);
  }
  return laps;
}

std::vector<HostIndex> go_round(Rooms& rooms, const Mapping& mapping, const Measure& level) {
  std::vector<HostIndex> order;
  bool open = true;
  for (std::uint64_t lap = laps_done(rooms, mapping) + 1; open && rooms.waiting() > 0; ++lap) {
    open = false;
    for (std::size_t index = 0; index < rooms.all().size(); ++index) {
      const Room& room = rooms.all()[index];
      const std::uint32_t block = block_of(room, mapping);
      const std::uint32_t most = block > 0 ? std::min(level(room), room.limit()) : 0;
      const auto due = static_cast<std::uint32_t>(std::min<std::uint64_t>(lap * block, most));
      if (room.ranks < due)
        order.insert(order.end(), rooms.give(index, due - room.ranks), room.host);
      open = open || room.ranks < most;
    }
  }
  return order;
}

Placement place_ranks(const Problem& problem) {
  const Mapping& mapping = problem.policy->mapping;
  Seating seating(problem);
  for (const auto& ranks : problem.ranks) {
    Rooms rooms = seating.next_rooms();
    const auto usual = [&](const Room& room) {
      return mapping.count > 0 ? room.earlier + mapping.count : rooms.usual_level(room);
    };
    const bool fills = !ranks && rooms.space(usual) > 0;
    rooms.expect(ranks ? *ranks : rooms.space(usual));
    const auto order =
        go_round(rooms, mapping, [&](const Room& room) { return fills ? usual(room) : unlimited; });
    seating.add(rooms, order);
  }
  return std::move(seating).finish();
}

mca::Offer<Mapper> open(const mca::Settings&, const Mapping& mapping) {
  return offer({&place_ranks}, mapping, {Mapping::By::blocks},
               "it needs -ppn, or hosts in Hydra's spelling");
}

const mca::Component component{framework, "blocks", 50,
                               "A block of ranks for each host in turn, as in Hydra.", &open};

}  // namespace
}  // namespace bugle::rmaps
