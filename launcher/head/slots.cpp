#include "launcher/head/slots.hpp"

#include <algorithm>
#include <functional>
#include <numeric>

namespace bugle::head {
namespace {

using Shape = wire::SlotsWanted::Shape;
using Counts = std::vector<std::pair<DaemonId, std::uint32_t>>;  // of slots
using Room = std::function<std::uint32_t(DaemonId)>;             // in slots

std::uint32_t ranks_that_fit(const wire::SlotsWanted& wanted, std::size_t place, const Room& room) {
  return std::min(wanted.limits.at(place), room(wanted.hosts[place]) / wanted.slots_per_rank);
}

std::optional<Counts> fit_fixed(const wire::SlotsWanted& wanted, const Room& room,
                                const Room& size) {
  Counts counts;
  for (std::size_t place = 0; place < wanted.hosts.size(); ++place) {
    const auto daemon = wanted.hosts[place];
    const auto slots = static_cast<std::uint32_t>(std::min<std::uint64_t>(
        std::uint64_t{wanted.parts.at(place)} * wanted.slots_per_rank, size(daemon)));
    if (slots == 0 || slots > room(daemon)) return std::nullopt;
    counts.emplace_back(daemon, slots);
  }
  return counts;
}

// The largest part chooses first, so that no smaller one takes the only host that would hold it.
// Each takes the least busy.
std::optional<Counts> fit_apart(const wire::SlotsWanted& wanted, const Room& room,
                                const Room& size) {
  const auto& parts = wanted.parts;
  std::vector<std::size_t> order(parts.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater{}, [&](std::size_t part) { return parts[part]; });
  std::list<std::size_t> unused(wanted.hosts.size());
  std::iota(unused.begin(), unused.end(), 0);
  const auto busy = [&](std::size_t place) {
    return size(wanted.hosts[place]) - room(wanted.hosts[place]);
  };
  unused.sort([&](std::size_t one, std::size_t other) { return busy(one) < busy(other); });
  Counts counts(parts.size());
  for (const auto part : order) {
    const auto place = std::ranges::find_if(unused, [&](std::size_t each) {
      return ranks_that_fit(wanted, each, room) >= parts[part];
    });
    if (place == unused.end()) return std::nullopt;
    counts[part] = {wanted.hosts[*place], parts[part] * wanted.slots_per_rank};
    unused.erase(place);
  }
  return counts;
}

std::optional<Counts> fit_together(const wire::SlotsWanted& wanted, const Room& room) {
  Counts counts;
  auto left = wanted.parts.at(0);
  for (std::size_t place = 0; place < wanted.hosts.size() && left > 0; ++place) {
    const auto ranks = std::min(left, ranks_that_fit(wanted, place, room));
    if (ranks > 0) counts.emplace_back(wanted.hosts[place], ranks * wanted.slots_per_rank);
    left -= ranks;
  }
  return left == 0 ? std::optional(std::move(counts)) : std::nullopt;
}

std::optional<Counts> fit(const wire::SlotsWanted& wanted, const Room& room, const Room& size) {
  if (wanted.shape == Shape::fixed) return fit_fixed(wanted, room, size);
  return wanted.shape == Shape::apart ? fit_apart(wanted, room, size) : fit_together(wanted, room);
}

}  // namespace

void Slots::add_host(DaemonId daemon, std::uint32_t slots) {
  hosts_[daemon] = {std::vector<bool>(slots), slots};
}

Slots::Decisions Slots::remove_host(DaemonId daemon) {
  hosts_.erase(daemon);
  return serve_queue();
}

Slots::Decisions Slots::request(ClientId client, wire::SlotsWanted wanted) {
  queue_.insert(wanted.may_wait ? queue_.end() : queue_.begin(), {client, std::move(wanted)});
  return serve_queue();
}

Slots::Decisions Slots::release(JobId job) {
  for (const auto& [daemon, slots] : granted_[job]) {
    const auto host = hosts_.find(daemon);
    if (host == hosts_.end()) continue;
    for (const auto slot : slots) host->second.taken[slot] = false;
    host->second.free += slots.size();
  }
  granted_.erase(job);
  return serve_queue();
}

Slots::Decisions Slots::withdraw(ClientId client) {
  const auto removed = queue_.remove_if([&](const Request& each) { return each.client == client; });
  return removed > 0 ? serve_queue() : Decisions{};
}

Slots::Decisions Slots::serve_queue() {
  std::set<DaemonId> held_back;
  const Room size = [&](DaemonId daemon) {
    const auto host = hosts_.find(daemon);
    return host == hosts_.end() ? 0 : static_cast<std::uint32_t>(host->second.taken.size());
  };
  const Room room = [&](DaemonId daemon) {
    return size(daemon) == 0 || held_back.contains(daemon) ? 0 : hosts_.at(daemon).free;
  };
  Decisions decisions;
  for (auto request = queue_.begin(); request != queue_.end();) {
    const auto& wanted = request->wanted;
    if (!hosts_.empty() && held_back.size() == hosts_.size()) break;
    if (const auto counts = fit(wanted, room, size); counts || !wanted.may_wait) {
      decisions.push_back(grant(*request, counts.value_or(Counts{})));
    } else if (!fit(wanted, size, size)) {
      decisions.push_back({request->client, {wanted.ticket, 0, {}}, ""});
    } else {
      std::ranges::copy_if(wanted.hosts, std::inserter(held_back, held_back.end()), size);
      ++request;
      continue;
    }
    request = queue_.erase(request);
  }
  return decisions;
}

Slots::Decision Slots::grant(const Request& request, const Counts& counts) {
  auto& grants = granted_[++last_job_];
  for (const auto& [daemon, count] : counts) {
    auto& host = hosts_.at(daemon);
    auto& slots = grants.emplace_back(wire::Grant{daemon, {}}).slots;
    for (std::uint32_t slot = 0; slots.size() < count; ++slot) {
      if (!host.taken[slot]) slots.push_back(slot);
      host.taken[slot] = true;
    }
    host.free -= count;
  }
  return {request.client, {request.wanted.ticket, last_job_, grants}, request.wanted.command};
}

std::uint32_t Slots::busy(DaemonId daemon) const {
  const auto& host = hosts_.at(daemon);
  return host.taken.size() - host.free;
}

std::vector<std::string> Slots::waiting_commands() const {
  std::vector<std::string> commands;
  for (const auto& request : queue_) commands.push_back(request.wanted.command);
  return commands;
}

}  // namespace bugle::head
