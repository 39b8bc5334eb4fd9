// Hydra's way: a block of ranks for each host in turn, round and round.

#include <numeric>
#include <unordered_map>

#include "launcher/rmaps/component.hpp"
#include "launcher/rmaps/seating.hpp"

namespace bugle::rmaps {
namespace {

// One time round the hosts.
class Lap {
 public:
  struct Block {
    std::size_t room;
    std::uint64_t end;  // the room's ranks in this lap, once it has had this block
  };

  // A host that the list comes back to gets a block each time.
  Lap(const Rooms& rooms, const ras::AppHosts& hosts, const Mapping& mapping)
      : sizes_(rooms.all().size()) {
    const auto add = [&](std::size_t room, std::uint32_t slots) {
      const std::uint32_t ranks = mapping.count > 0 ? mapping.count : slots;
      if (ranks > 0) blocks_.push_back({room, sizes_[room] += ranks});
    };
    const bool comes_back = hosts.runs.size() > hosts.shares.size();
    std::unordered_map<HostIndex, std::size_t> room_of;
    for (std::size_t index = 0; index < rooms.all().size(); ++index) {
      const Room& room = rooms.all()[index];
      if (comes_back) {
        room_of[room.host] = index;
      } else {
        add(index, room.stated ? room.slots : 1);
      }
    }
    for (const ras::Run& run : hosts.runs) {
      if (const auto room = room_of.find(run.host); room != room_of.end())
        add(room->second, run.slots);
    }
  }

  const std::vector<Block>& blocks() const { return blocks_; }
  std::uint64_t size() const { return std::reduce(sizes_.begin(), sizes_.end()); }
  std::uint64_t size_for(const Block& block) const { return sizes_[block.room]; }

 private:
  std::vector<Block> blocks_;
  std::vector<std::uint64_t> sizes_;  // by room
};

// A program goes on where the one before it stopped, in the first lap that is not complete.
std::uint64_t laps_done(const Rooms& rooms, const Lap& lap) {
  std::uint64_t laps = max_ranks_per_host;
  for (const auto& block : lap.blocks()) {
    const Room& room = rooms.all()[block.room];
    if (room.ranks < room.limit()) laps = std::min(laps, room.ranks / lap.size_for(block));
  }
  return laps;
}

std::vector<HostIndex> go_round(Rooms& rooms, const Lap& lap) {
  std::vector<HostIndex> order;
  bool open = true;
  for (auto laps = laps_done(rooms, lap); open && rooms.waiting() > 0; ++laps) {
    open = false;
    for (const auto& block : lap.blocks()) {
      const Room& room = rooms.all()[block.room];
      const std::uint32_t most = room.limit();
      const auto due = static_cast<std::uint32_t>(
          std::min<std::uint64_t>(laps * lap.size_for(block) + block.end, most));
      if (room.ranks < due)
        order.insert(order.end(), rooms.give(block.room, due - room.ranks), room.host);
      open = open || room.ranks < most;
    }
  }
  return order;
}

Placement place_ranks(const Problem& problem) {
  const Mapping& mapping = problem.policy->mapping;
  Seating seating(problem);
  for (std::size_t app = 0; app < problem.ranks.size(); ++app) {
    const auto& ranks = problem.ranks[app];
    Rooms rooms = seating.next_rooms();
    const Lap lap(rooms, problem.allocation->apps[app], mapping);
    rooms.expect(ranks ? *ranks : lap.size());
    const auto order = go_round(rooms, lap);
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
