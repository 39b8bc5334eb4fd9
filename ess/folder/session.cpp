#include "ess/folder/session.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstdio>

#include "ess/folder/lobby.hpp"
#include "ess/folder/presence.hpp"
#include "ess/packing.hpp"
#include "runtime/job/departures.hpp"
#include "runtime/text/words.hpp"

namespace bugle::ess::folder {
namespace {

using namespace std::chrono_literals;

constexpr auto roll_call_interval = 250ms;
constexpr const char* in_time = " in time (BUGLE_MCA_ess_folder_fence_timeout)";

// Where each rank's bytes start and the last one's end, and then the bytes. So a rank reads only
// what it asks for.
std::string tabulate(const std::vector<std::string>& parts) {
  std::string table;
  std::uint64_t offset = (parts.size() + 1) * packed_number_bytes;
  pack_number(table, offset);
  for (const auto& part : parts) pack_number(table, offset += part.size());
  for (const auto& part : parts) table += part;
  return table;
}

bool is_due(Clock::time_point& next) {
  if (Clock::now() < next) return false;
  next = Clock::now() + roll_call_interval;
  return true;
}

}  // namespace

Session::Session(Path folder, Rank rank, std::uint32_t size)
    : room_(std::move(folder), size), rank_(rank), size_(size), shows_lock_(size) {
  if (rank_ == 0) {
    room_.create();
    make_private_folder(seat(0).parent_path());
  }
  seat_ = hold(seat(rank_), O_EXCL);
  if (!seat_ && errno == EEXIST) {
    fail(fmt::format(
        "two processes claim rank {}; give each its own BUGLE_RANK, and each job its own BUGLE_JOB",
        rank_));
  }
  if (!seat_) throw os::system_failure("join the job in " + room_.path().string());
  if (rank_ != 0) note_presence(0);
}

Path Session::gather(const std::string& bytes, std::chrono::duration<double> patience) {
  auto table = room_.path() / fmt::format("table.{}", gathers_);
  const auto deadline = Clock::now() + std::chrono::duration_cast<Clock::duration>(patience);
  rank_ == 0 ? lead(table, bytes, deadline) : follow(table, bytes, deadline);
  ++gathers_;
  return table;
}

void Session::lead(const Path& table, const std::string& bytes, Clock::time_point deadline) {
  std::vector<std::string> parts(size_);
  parts[0] = bytes;
  Roll roll(size_);
  auto roll_call = Clock::now() + roll_call_interval;
  const bool all_came = room_.wait(Room::Side::leader, deadline, [&] {
    collect(parts, roll);
    if (roll.is_complete()) return true;
    const auto gone = is_due(roll_call) ? first_to_have_left(roll) : std::nullopt;
    heed_notice();
    if (gone) mourn(*gone);
    return false;
  });
  if (!all_came) fail(roll.name_missing() + " did not reach a fence" + in_time);
  // They are all waiting, so a lock that does not show now never will.
  for (Rank rank = 1; gathers_ == 0 && rank < size_; ++rank) note_presence(rank);
  publish(table, tabulate(parts));
  room_.ring(Room::Side::followers);
}

void Session::follow(const Path& table, const std::string& bytes, Clock::time_point deadline) {
  publish(room_.inbox() / std::to_string(rank_), bytes);
  room_.ring(Room::Side::leader);
  auto roll_call = Clock::now() + roll_call_interval;
  // Rank 0 may write its last file just before it leaves, so its absence counts one look later.
  bool leader_has_left = false;
  const bool is_released = room_.wait(Room::Side::followers, deadline, [&] {
    if (::access(table.c_str(), F_OK) == 0) return true;
    heed_notice();
    if (!is_due(roll_call)) return false;
    if (leader_has_left) mourn(0);
    leader_has_left = has_left(0);
    return false;
  });
  if (!is_released) fail(std::string("not every rank reached a fence") + in_time);
}

std::string Session::read_from(const Path& table, Rank rank) const {
  const os::Descriptor file(::open(table.c_str(), O_RDONLY | O_CLOEXEC));
  const auto read = [&](std::uint64_t offset, std::uint64_t count) {
    std::string bytes(count, '\0');
    if (::lseek(file.get(), static_cast<off_t>(offset), SEEK_SET) >= 0 &&
        os::read_exactly(file.get(), bytes)) {
      return bytes;
    }
    throw runtime_failure("cannot read the values of rank {} from {}", rank, table.string());
  };
  const auto entry = read(rank * packed_number_bytes, 2 * packed_number_bytes);
  std::string_view bounds = entry;
  const auto start = unpack_number(bounds);
  return read(start, unpack_number(bounds) - start);
}

void Session::fail(const std::string& message) {
  announce("failed: " + message);
  leave();
  throw runtime_failure("{}", message);
}

bool Session::abort(int status, Clock::duration patience) {
  const auto is_alone = [&] { return list(seat(rank_).parent_path()).size() <= 1; };
  // Of several ranks that abort, the first waits for the rest.
  const bool have_left = !announce(std::to_string(status & 0xff)) ||
                         room_.wait(Room::Side::followers, Clock::now() + patience, is_alone);
  leave();
  return have_left;
}

// The first notice stays, since later ones are its effects.
bool Session::announce(const std::string& notice) const {
  const auto own = room_.path() / fresh_name();
  const auto shared = room_.path() / "notice";
  if (!publish(own, notice)) return false;
  if (::link(own.c_str(), shared.c_str()) != 0) {
    if (errno == EEXIST) return false;
    ::rename(own.c_str(), shared.c_str());  // not every file system has links
  }
  room_.ring(Room::Side::leader);
  room_.ring(Room::Side::followers);
  return true;
}

void Session::heed_notice() {
  const auto notice = read_file(room_.path() / "notice");
  if (!notice) return;
  leave();
  const auto status = text::parse_count(*notice);
  if (!status) throw runtime_failure("the job {}", *notice);
  std::fflush(nullptr);
  ::_exit(static_cast<int>(*status));
}

void Session::collect(std::vector<std::string>& parts, Roll& roll) const {
  for (const auto& name : list(room_.inbox())) {
    const auto rank = text::parse_count(name).value_or(0);
    auto part = read_file(room_.inbox() / name);
    if (!part || rank >= size_ || roll.has(rank)) continue;
    discard(room_.inbox() / name);
    parts[rank] = *std::move(part);
    roll.mark(rank);
  }
}

std::optional<Rank> Session::first_to_have_left(const Roll& roll) const {
  for (Rank rank = 0; rank < size_; ++rank) {
    if (!roll.has(rank) && has_left(rank)) return rank;
  }
  return std::nullopt;
}

void Session::mourn(Rank rank) {
  discard(seat(rank));
  fail(waits_in_vain_for(rank));
}

void Session::note_presence(Rank rank) {
  shows_lock_[rank] = presence_of(seat(rank)) == Presence::locked;
}

bool Session::has_left(Rank rank) const {
  const auto presence = presence_of(seat(rank));
  return presence == Presence::removed || (presence == Presence::unlocked && shows_lock_[rank]);
}

void Session::leave() {
  if (!seat_) return;
  seat_.close();  // NFS cannot remove a folder with an open file
  discard(seat(rank_));
  // Only an empty folder can be removed, and by only one rank.
  if (::rmdir(seat(rank_).parent_path().c_str()) == 0) discard_all(room_.path());
}

}  // namespace bugle::ess::folder
