#include "daemon/pmi/exchange.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "runtime/text/words.hpp"

namespace bugle::pmi {
namespace {

// They leave the map before anybody is answered, who may well ask again.
template <class Map, class Predicate>
Map take_if(Map& map, Predicate is_taken) {
  Map taken;
  for (auto next = map.begin(); next != map.end();) {
    const auto entry = next++;
    if (is_taken(entry->first, entry->second)) taken.insert(map.extract(entry));
  }
  return taken;
}

}  // namespace

void Exchange::forget(JobId job) {
  const auto forgotten =
      take_if(jobs_, [&](const auto&, const Known& known) { return known.share->job().id == job; });
  for (const auto& [ticket, question] :
       take_if(questions_, [&](auto, const auto& each) { return each.first == job; })) {
    question.second({ticket, wire::Verdict::failed});
  }
  for (const auto& [ticket, gathering] :
       take_if(gatherings_, [&](auto, const auto& each) { return each.parties.contains(job); })) {
    gathering.reply(std::nullopt);
  }
  for (const auto& [owner, reply] :
       take_if(fetches_, [&](auto each, const auto&) { return each.first == job; })) {
    reply(std::nullopt);
  }
  gone_.erase(job);
  allgather_.forget(fmt::format("{} ", job));
  for (const auto& [name, known] : forgotten) {
    if (known.stranger) strangers_.remove(name);
  }
}

void Exchange::ask(JobId job, Rank rank, wire::Question question, OnAnswer on_answer) {
  questions_[++tickets_] = {job, std::move(on_answer)};
  router_.send(root_daemon, wire::Ask{job, rank, tickets_, std::move(question)});
}

void Exchange::on_answer(const wire::Answer& answer) {
  if (const auto question = questions_.extract(answer.ticket)) question.mapped().second(answer);
}

void Exchange::learn(std::set<std::string> names, const std::function<void(bool)>& done) {
  const auto unknown =
      std::ranges::find_if(names, [&](const std::string& name) { return !jobs_.contains(name); });
  if (unknown == names.end()) return done(true);
  wire::Describe question{*unknown};
  ask(0, 0, std::move(question),
      [this, names = std::move(names), done](const wire::Answer& answer) {
        // A job with ranks here that is still unknown has failed to start here.
        const bool is_usable =
            answer.job &&
            (jobs_.contains(answer.job->name) ||
             !overlay::takes_part(overlay::participants_of(*answer.job), router_.self()));
        if (!is_usable) return done(false);
        if (auto& known = jobs_[answer.job->name]; known.share == nullptr) {
          known.stranger = std::make_unique<Share>(Share::of_stranger(*answer.job));
          known.share = known.stranger.get();
          strangers_.add(*known.share);
        }
        learn(names, done);
      });
}

std::optional<std::map<JobId, Exchange::Party>> Exchange::parties_of(
    const std::vector<RankOfJob>& members) const {
  std::map<JobId, Party> parties;
  for (const auto& [name, rank] : members) {
    const auto* share = jobs_.at(name).share;
    if (rank != every_rank && rank >= share->size()) return std::nullopt;
    parties.try_emplace(share->job().id, Party{share, {}}).first->second.ranks.push_back(rank);
  }
  for (auto& [id, party] : parties) {
    std::ranges::sort(party.ranks);
    if (party.ranks.back() == every_rank) party.ranks.clear();
  }
  return parties;
}

// It is named after its youngest job, and forgotten with that.
void Exchange::gather(const std::string& kind, const std::vector<RankOfJob>& members,
                      const std::string& bytes, const Reply& reply) {
  std::set<std::string> names;
  for (const auto& member : members) names.insert(member.job);
  learn(std::move(names), [=, this](bool are_known) {
    auto parties = are_known && !members.empty() ? parties_of(members) : std::nullopt;
    if (!parties) return reply(std::nullopt);
    const auto& youngest = parties->rbegin()->second.share->job();
    auto name = fmt::format("{} {}", youngest.id, kind);
    for (const auto& [id, party] : *parties) {
      name += fmt::format(" {}:{}", id, text::format_ranges(party.ranks));
    }
    name += fmt::format(" {}", jobs_.at(youngest.name).gathers[name]++);
    gatherings_[++tickets_] = {std::move(name), std::move(*parties), bytes, reply};
    contribute(tickets_);
  });
}

// A death starts a new round among the rest. The old one may still complete, and then for all.
void Exchange::contribute(std::uint64_t ticket) {
  auto& gathering = gatherings_.at(ticket);
  std::vector<DaemonId> daemons;
  std::size_t members_gone = 0;
  for (const auto& [id, party] : gathering.parties) {
    const auto gone = gone_.find(id);
    if (party.ranks.empty() && gone == gone_.end()) {
      for (const auto& host : party.share->job().hosts) daemons.push_back(host.daemon);
      continue;
    }
    for (Rank at = 0; at < (party.ranks.empty() ? party.share->size() : party.ranks.size()); ++at) {
      const auto rank = party.ranks.empty() ? at : party.ranks[at];
      if (gone != gone_.end() && gone->second.contains(rank)) {
        ++members_gone;
      } else {
        daemons.push_back(party.share->daemon_of(rank));
      }
    }
  }
  const auto participants = overlay::as_participants(std::move(daemons));
  if (std::exchange(gathering.members_gone, members_gone) == members_gone ||
      !overlay::takes_part(participants, router_.self())) {
    return;
  }
  allgather_.contribute(fmt::format("{} {}", gathering.name, members_gone), participants,
                        gathering.bytes, [this, ticket](std::string all) {
                          if (const auto done = gatherings_.extract(ticket))
                            done.mapped().reply(std::move(all));
                        });
}

void Exchange::on_rank_gone(JobId job, Rank rank) {
  gone_[job].insert(rank);
  while (const auto fetch = fetches_.extract({job, rank})) fetch.mapped()(std::nullopt);
  std::vector<std::uint64_t> tickets;
  tickets.reserve(gatherings_.size());
  for (const auto& [ticket, gathering] : gatherings_) tickets.push_back(ticket);
  for (const auto ticket : tickets) contribute(ticket);
}

void Exchange::fetch(const RankOfJob& owner, const Reply& reply) {
  learn({owner.job}, [=, this](bool is_known) {
    if (!is_known) return reply(std::nullopt);
    if (owner.rank == every_rank) return reply("");  // the library has what concerns the whole job
    const auto& share = *jobs_.at(owner.job).share;
    if (owner.rank >= share.size()) return reply(std::nullopt);
    fetches_.emplace(std::pair(share.job().id, owner.rank), reply);
    router_.send(share.daemon_of(owner.rank), wire::KeysWanted{share.job().id, owner.rank});
  });
}

void Exchange::on_keys(const wire::Keys& keys) {
  if (const auto fetch = fetches_.extract({keys.job, keys.rank})) fetch.mapped()(keys.bytes);
}

}  // namespace bugle::pmi
