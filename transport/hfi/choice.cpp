#include "transport/hfi/choice.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <tuple>

#include "runtime/text/words.hpp"
#include "transport/hfi/inventory.hpp"

namespace bugle::hfi {
namespace {

// A unit that the job may use.
struct Candidate {
  const Unit* unit;
  std::size_t ranks = 0;  // that have it first

  std::size_t contexts() const { return unit->free_contexts; }
};

using Candidates = std::vector<Candidate>;

UnitOrder ids_of(const Candidates& candidates) {
  UnitOrder ids;
  for (const auto& candidate : candidates) ids.push_back(candidate.unit->id);
  return ids;
}

void check_port(const Candidates& candidates, std::uint32_t wanted) {
  if (wanted == 0) return;
  for (const auto& candidate : candidates) {
    for (const auto& port : candidate.unit->ports) {
      if (port.number == wanted) return;
    }
  }
  throw bad_input("HFI_PORT={} is out of range: no unit has that port; see bugle-info --hfi",
                  wanted);
}

Candidates active_units(const Units& units, const Request& request) {
  if (units.empty()) {
    throw runtime_failure("no HFI units were found; check that the hfi1 driver is loaded");
  }
  Candidates candidates;
  for (const auto& unit : units) candidates.push_back({&unit});
  if (request.unit) {
    const auto present = ids_of(candidates);
    std::erase_if(candidates, [&](const auto& each) { return each.unit->id != request.unit; });
    if (candidates.empty()) {
      throw bad_input("HFI_UNIT={} is out of range: the units are {}", *request.unit,
                      text::format_ranges(present));
    }
  }
  check_port(candidates, request.port);
  std::erase_if(candidates,
                [&](const auto& each) { return active_port(*each.unit, request.port) == nullptr; });
  if (!candidates.empty()) return candidates;
  throw runtime_failure(
      "{}: the link is down or has no LID; check the cable and the fabric manager",
      request.unit ? fmt::format("HFI_UNIT={} is not active", *request.unit)
                   : "no HFI unit is active");
}

void check_room(const Candidates& candidates, std::size_t ranks, std::size_t ranks_per_context) {
  std::size_t contexts = 0;
  for (const auto& candidate : candidates) contexts += candidate.contexts();
  if (contexts == 0) throw all_contexts_busy(ids_of(candidates));
  if (ranks <= contexts * ranks_per_context) return;
  throw runtime_failure(
      "too few HFI contexts for {} ranks: {} free, and at most {} to a context; run at most {} "
      "ranks on this host",
      ranks, contexts, ranks_per_context, contexts * ranks_per_context);
}

// The policy prefers the earlier of two equal units.
void arrange(Candidates& candidates, std::size_t ranks, const Request& request) {
  if (request.policy == Policy::packed) return;
  const bool is_idle = std::all_of(candidates.begin(), candidates.end(), [](const auto& each) {
    return each.unit->free_contexts >= each.unit->contexts;
  });
  if (ranks == 1 && is_idle) return;
  if (request.policy == Policy::round_robin) {
    // Small jobs on a shared host then avoid each other.
    std::stable_sort(candidates.begin(), candidates.end(),
                     [](const auto& a, const auto& b) { return a.contexts() > b.contexts(); });
  } else {
    const auto offset = std::accumulate(request.key.begin(), request.key.end(), std::size_t{0});
    std::rotate(candidates.begin(), candidates.begin() + offset % candidates.size(),
                candidates.end());
  }
}

bool overlap(const CpuSet& some, const CpuSet& others) {
  for (auto cpu = some.begin(); cpu != some.end();) {
    const auto next = std::lower_bound(others.begin(), others.end(), *cpu);
    if (next == others.end()) return false;
    if (*next == *cpu) return true;
    cpu = std::lower_bound(cpu, some.end(), *next);
  }
  return false;
}

// Deals the ranks out to the units.
class Dealer {
 public:
  Dealer(Candidates candidates, std::span<const CpuSet> ranks, Policy policy)
      : candidates_(std::move(candidates)), policy_(policy), hands_(ranks.size()) {
    for (std::size_t rank = 0; rank < ranks.size(); ++rank) {
      auto& near = hands_[rank].near;
      for (const auto& candidate : candidates_) {
        near.push_back(policy == Policy::round_robin && overlap(ranks[rank], candidate.unit->near));
      }
      // A rank that is near them all gives way to those that have a preference.
      if (std::find(near.begin(), near.end(), false) == near.end()) near.flip();
    }
  }

  // Those near a unit go first, so that no stranger takes their contexts.
  void deal(std::size_t ranks_per_context) {
    for (const bool only_near : {true, false}) {
      for (auto& hand : hands_) {
        if (!hand.first) give_unit(hand, only_near, ranks_per_context);
      }
    }
  }

  std::vector<UnitOrder> orders() const {
    std::vector<UnitOrder> orders;
    orders.reserve(hands_.size());
    for (const auto& hand : hands_) orders.push_back(order_for(hand));
    return orders;
  }

 private:
  struct Hand {
    std::vector<bool> near;            // for each candidate
    std::optional<std::size_t> first;  // a candidate's index
  };

  void give_unit(Hand& hand, bool only_near, std::size_t ranks_per_context) {
    for (std::size_t index = 0; index < candidates_.size(); ++index) {
      const auto& candidate = candidates_[index];
      if (candidate.ranks >= candidate.contexts() * ranks_per_context) continue;
      if (only_near && !hand.near[index]) continue;
      if (!hand.first ||
          (policy_ != Policy::packed && candidate.ranks < candidates_[*hand.first].ranks)) {
        hand.first = index;
      }
    }
    if (hand.first) ++candidates_[*hand.first].ranks;
  }

  // The fallbacks follow the first in a circle, so that a failed unit's ranks are its neighbour's.
  UnitOrder order_for(const Hand& hand) const {
    const auto count = candidates_.size();
    const auto badness = [&](std::size_t index) {
      return std::tuple(index != hand.first, candidates_[index].contexts() == 0, !hand.near[index],
                        (index + count - *hand.first) % count);
    };
    UnitOrder order(count);
    std::iota(order.begin(), order.end(), 0);
    std::sort(order.begin(), order.end(), [&](auto a, auto b) { return badness(a) < badness(b); });
    for (auto& index : order) index = candidates_[index].unit->id;
    return order;
  }

  Candidates candidates_;
  Policy policy_;
  std::vector<Hand> hands_;
};

}  // namespace

std::vector<UnitOrder> choose(const Units& units, std::span<const CpuSet> ranks,
                              const Request& request) {
  auto candidates = active_units(units, request);
  check_room(candidates, ranks.size(), request.ranks_per_context);
  arrange(candidates, ranks.size(), request);
  Dealer dealer(std::move(candidates), ranks, request.policy);
  for (std::size_t sharing = 1; sharing <= request.ranks_per_context; ++sharing) {
    dealer.deal(sharing);
  }
  return dealer.orders();
}

Error all_contexts_busy(const UnitOrder& tried) {
  auto ascending = tried;
  std::sort(ascending.begin(), ascending.end());
  return runtime_failure("all HFI contexts are busy on unit{} {}; wait for the jobs that hold them",
                         tried.size() == 1 ? "" : "s", text::format_ranges(ascending));
}

}  // namespace bugle::hfi
