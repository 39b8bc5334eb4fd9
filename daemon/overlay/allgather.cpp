#include "daemon/overlay/allgather.hpp"

#include <algorithm>
#include <array>
#include <set>
#include <utility>

namespace bugle::overlay {

Participants as_participants(std::vector<DaemonId> daemons) {
  std::sort(daemons.begin(), daemons.end());
  Participants ranges;
  for (const auto daemon : daemons) {
    if (ranges.empty() || daemon > ranges.back().first + ranges.back().count) {
      ranges.push_back({daemon, 1});
    } else {
      ranges.back().count = daemon - ranges.back().first + 1;
    }
  }
  return ranges;
}

void Allgather::contribute(const std::string& name, const Participants& participants,
                           const std::string& bytes, Done done) {
  if (participants == Participants{{router_.self(), 1}}) return done(bytes);
  rounds_[name].done = std::move(done);
  add(name, participants, bytes);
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
  const wire::Message message = std::move(gathered);
  router_.tell(round.mapped().children, message);
  if (round.mapped().done) round.mapped().done(std::get<wire::Gathered>(message).bytes);
}

// One for this daemon if it takes part, and one for each child with a participant below it.
std::size_t Allgather::expected_from(const Participants& participants) {
  if (participants == counted_) return expected_;
  const auto self = router_.self();
  std::set<DaemonId> senders;
  for (const auto [first, count] : participants) {
    for (DaemonId daemon = first; daemon < first + count; ++daemon) {
      DaemonId below = daemon;
      DaemonId above = daemon;
      while (above != self && above != root_daemon) {
        below = std::exchange(above, router_.routing().parent(above));
      }
      if (above == self) senders.insert(below);
    }
  }
  counted_ = participants;
  return expected_ = senders.size();
}

}  // namespace bugle::overlay
