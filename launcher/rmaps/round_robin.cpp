// The usual mappings: by slot, by node, by a kind of object, or within a set of CPUs.

#include "launcher/rmaps/component.hpp"
#include "launcher/rmaps/seating.hpp"

namespace bugle::rmaps {
namespace {

using By = Mapping::By;

std::uint64_t usual_size(const Rooms& rooms, const Mapping& mapping) {
  const auto slots = rooms.space([&](const Room& room) { return rooms.usual_level(room); });
  // A set of CPUs asks for one rank on each.
  return mapping.by == By::cpu_list ? std::min<std::uint64_t>(slots, rooms.all().front().cores)
                                    : slots;
}

void distribute(Rooms& rooms, const Policy& policy) {
  const Mapping& mapping = policy.mapping;
  const bool spans = mapping.span && mapping.by == By::object;
  const bool takes_turns = spans || mapping.by == By::node;
  const auto step = [&](const Room& room) { return takes_turns ? room.objects : unlimited; };
  const auto no_level = [](const Room&) { return unlimited; };
  if (takes_turns && mapping.oversubscribe == true) return rooms.deal(no_level, step);

  // With no slots and no mapping to follow, nothing says to fill one host before the next.
  const bool spread = !mapping.given && std::ranges::none_of(rooms.all(), &Room::stated);
  const bool moves_on = mapping.by == By::cpu_list ? !policy.binding.overload_allowed
                                                   : mapping.by == By::object &&
                                                         policy.binding.to == Binding::To::object &&
                                                         !policy.binding.overload_allowed;
  const auto slots = [&](const Room& room) {
    return spread ? std::min(room.slots, 1U) : room.slots;
  };
  const auto first_slots = [&](const Room& room) {
    return moves_on ? std::min(slots(room), room.bindable) : slots(room);
  };
  const auto cores = [](const Room& room) { return room.stated ? 0 : room.cores; };
  const auto full = [&](const Room& room) { return std::max(slots(room), cores(room)); };

  rooms.deal(first_slots, step);
  rooms.even_out(cores, [](const Room&) { return 0; });
  rooms.deal(slots, step);
  rooms.even_out(no_level, full);
}

Placement place_ranks(const Problem& problem) {
  const Policy& policy = *problem.policy;
  Seating seating(problem);
  for (const auto& ranks : problem.ranks) {
    Rooms rooms = seating.next_rooms();
    rooms.expect(ranks ? *ranks : usual_size(rooms, policy.mapping));
    if (!ranks && policy.mapping.by != By::cpu_list) {
      rooms.deal([&](const Room& room) { return rooms.usual_level(room); },
                 [](const Room&) { return unlimited; });
    }
    distribute(rooms, policy);
    seating.add(rooms);
  }
  return std::move(seating).finish();
}

mca::Offer<Mapper> open(const mca::Settings&, const Mapping& mapping) {
  return offer({&place_ranks}, mapping, {By::slot, By::node, By::object, By::cpu_list},
               "another kind of mapping was asked for");
}

const mca::Component component{framework, "round_robin", 10,
                               "Fills slots, or goes round hosts, packages, caches or cores.",
                               &open};

}  // namespace
}  // namespace bugle::rmaps
