#include "launcher/rmaps/rooms.hpp"

#include <queue>
#include <utility>

#include "launcher/rmaps/levels.hpp"

namespace bugle::rmaps {
namespace {

std::uint32_t gap(std::uint32_t from, std::uint32_t to) { return to > from ? to - from : 0; }

std::uint64_t space_in(const std::vector<Room>& rooms, const Measure& level) {
  std::uint64_t space = 0;
  for (const Room& room : rooms) space += gap(room.earlier, level(room));
  return space;
}

std::string counted(std::uint64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

}  // namespace

Rooms::Rooms(std::vector<Room> rooms, const Policy& policy)
    : rooms_(std::move(rooms)), policy_(&policy) {}

std::uint64_t Rooms::space(const Measure& level) const { return space_in(rooms_, level); }

std::uint32_t Rooms::usual_level(const Room& room) const {
  const std::uint32_t slots = std::min(room.slots, room.hard_limit);
  return policy_->cpus.per_rank > 1U ? std::min(slots, room.bindable) : slots;
}

void Rooms::expect(std::uint64_t ranks) {
  if (ranks > max_ranks) throw bad_input("a job has at most {} ranks, not {}", max_ranks, ranks);
  size_ = waiting_ = std::max(static_cast<std::uint32_t>(ranks), 1U);
}

std::uint32_t Rooms::give(std::size_t room, std::uint32_t ranks) {
  Room& chosen = rooms_[room];
  const std::uint32_t given = std::min({ranks, waiting_, gap(chosen.ranks, chosen.limit())});
  chosen.ranks += given;
  waiting_ -= given;
  return given;
}

void Rooms::deal(const Measure& level, const Measure& step) {
  std::vector<std::size_t> open = below(level);
  while (waiting_ > 0 && !open.empty()) {
    std::size_t kept = 0;
    for (const std::size_t index : open) {
      const Room& room = rooms_[index];
      if (give(index, std::min(step(room), gap(room.ranks, level(room)))) > 0) open[kept++] = index;
    }
    open.resize(kept);
  }
}

void Rooms::even_out(const Measure& level, const Measure& floor) {
  using Entry = std::pair<std::int64_t, std::size_t>;  // how far above its floor, and the room
  std::priority_queue<Entry, std::vector<Entry>, std::greater<>> lowest;
  for (const std::size_t index : below(level)) {
    lowest.emplace(std::int64_t{rooms_[index].ranks} - floor(rooms_[index]), index);
  }
  while (waiting_ > 0 && !lowest.empty()) {
    const auto [height, index] = lowest.top();
    lowest.pop();
    const Room& room = rooms_[index];
    if (give(index, 1) > 0 && room.ranks < level(room)) lowest.emplace(height + 1, index);
  }
}

std::vector<std::size_t> Rooms::below(const Measure& level) const {
  std::vector<std::size_t> found;
  for (std::size_t index = 0; index < rooms_.size(); ++index) {
    if (rooms_[index].ranks < level(rooms_[index])) found.push_back(index);
  }
  return found;
}

Error Rooms::refusal() const { return explain(rooms_, size_, ""); }

Error Rooms::refusal(const Room& room, std::uint64_t ranks, const std::string& host) const {
  return explain({room}, ranks, " on " + host);
}

Error Rooms::explain(const std::vector<Room>& rooms, std::uint64_t ranks,
                     std::string_view where) const {
  const bool shared = std::ranges::any_of(rooms, &Room::earlier);
  const std::string wanted = fmt::format("cannot place {}{}{}", counted(ranks, "rank"), where,
                                         shared ? " after the earlier programs" : "");
  const auto hard = space_in(rooms, &Room::hard_limit);
  if (hard < ranks) {
    return bad_input(
        "{}: max_slots, and the limit of {} ranks a host, leave room for {}; ask for "
        "fewer ranks or add hosts",
        wanted, max_ranks_per_host, hard);
  }
  const auto slots =
      space_in(rooms, [](const Room& room) { return std::min(room.slot_limit, room.hard_limit); });
  if (slots < ranks) {
    const bool is_forbidden = policy_->mapping.oversubscribe == false;
    return bad_input("{}: there {} only {}; ask for fewer ranks, give more slots, or {}", wanted,
                     slots == 1 ? "is" : "are", counted(slots, "slot"),
                     is_forbidden ? "drop --nooversubscribe" : "add --oversubscribe");
  }
  const std::string_view unit = name_of(policy_->cpus.unit);
  return bad_input(
      "{}: this mapping has {} each for only {}; ask for fewer ranks, or add "
      "--bind-to {}:overload-allowed",
      wanted, counted(policy_->cpus.per_rank.value_or(1), unit), space_in(rooms, &Room::limit),
      name_of(policy_->binding.object));
}

}  // namespace bugle::rmaps
