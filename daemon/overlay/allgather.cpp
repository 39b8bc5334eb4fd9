#include "daemon/overlay/allgather.hpp"

#include <array>
#include <utility>

namespace bugle::overlay {

void Allgather::contribute(const std::string& name, const Participants& participants,
                           const std::string& bytes, Done done) {
  if (participants == Participants{{router_.self(), 1}}) return done(bytes);
  rounds_[name].done = std::move(done);
  add(name, participants, bytes);
}

void Allgather::forget(std::string_view prefix) {
  std::erase_if(rounds_, [&](const auto& round) { return round.first.starts_with(prefix); });
}

void Allgather::on_gather(DaemonId child, const wire::Gather& gather) {
  rounds_[gather.name].children.push_back(child);
  add(gather.name, gather.participants, gather.bytes);
}

void Allgather::add(const std::string& name, const Participants& participants,
                    const std::string& bytes) {
  auto& round = rounds_[name];
  round.bytes += bytes;
  if (++round.arrived < expected_from(participants)) return;
  if (router_.self() == root_daemon) return on_gathered({name, std::move(round.bytes)});
  router_.tell(std::array{router_.routing().parent(router_.self())},
               wire::Gather{name, participants, std::move(round.bytes)});
}

void Allgather::on_gathered(wire::Gathered gathered) {
  const auto round = rounds_.extract(gathered.name);
  if (!round) return;
  wire::Message message = std::move(gathered);
  router_.tell(round.mapped().children, message);
  if (round.mapped().done) round.mapped().done(std::move(std::get<wire::Gathered>(message).bytes));
}

// One for this daemon if it takes part, and one for each child with a participant below it.
std::size_t Allgather::expected_from(const Participants& participants) {
  if (participants == counted_) return expected_;
  const auto& routing = router_.routing();
  counted_ = participants;
  expected_ = takes_part(participants, router_.self()) ? 1 : 0;
  for (const auto child : routing.children(router_.self())) {
    if (takes_part(participants, child) || count_under(routing, child, participants) > 0)
      ++expected_;
  }
  return expected_;
}

}  // namespace bugle::overlay
