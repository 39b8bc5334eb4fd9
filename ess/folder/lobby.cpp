#include "ess/folder/lobby.hpp"

#include <unistd.h>

#include <array>

#include "ess/folder/presence.hpp"
#include "runtime/text/words.hpp"

namespace bugle::ess::folder {
namespace {

// A file in the inbox, named RANK.SIZE.TOKEN. The token of a receipt is the session's name.
struct Note {
  Rank rank;
  std::string token;
};

std::string name_note(const Meeting& meeting, std::string_view token) {
  return fmt::format("{}.{}.{}", meeting.rank, meeting.size, token);
}

std::optional<Note> parse_note(const Meeting& meeting, const std::string& name) {
  const auto parts = text::split(name, ".");
  if (parts.size() != 3 || text::parse_count(parts[1]) != meeting.size) return std::nullopt;
  const auto rank = text::parse_count(parts[0]).value_or(0);
  if (rank == 0 || rank >= meeting.size) return std::nullopt;
  return Note{rank, parts[2]};
}

}  // namespace

std::string fresh_name() {
  std::array<std::uint64_t, 2> random{};
  if (::getentropy(random.data(), sizeof random) != 0) throw os::system_failure("get random bytes");
  return fmt::format("{:016x}{:016x}", random[0], random[1]);
}

void Lobby::welcome_all(const std::string& session) const {
  auto lead = take_the_lead();
  Roll greeted(meeting_.size);
  Roll confirmed(meeting_.size);
  const bool all_came = room_.wait(Room::Side::leader, deadline(), [&] {
    bool has_answered = false;
    for (const auto& name : list(room_.inbox())) {
      const auto note = parse_note(meeting_, name);
      if (note && note->token == session) {
        confirmed.mark(note->rank);
      } else if (note) {
        has_answered = publish(room_.path() / note->token, session);
        greeted.mark(note->rank);
      }
      discard(room_.inbox() / name);
    }
    // Ringing for each rank would wake all the others each time.
    if (has_answered && greeted.is_complete()) room_.ring(Room::Side::followers);
    return confirmed.is_complete();
  });
  lead.close();  // NFS cannot remove a folder with an open file
  discard_all(room_.path());
  if (!all_came) throw missed(confirmed);
}

std::string Lobby::ask_for_session() const {
  const auto token = fresh_name();
  const auto greeting = room_.inbox() / name_note(meeting_, token);
  const auto end = deadline();
  // An earlier job of this name may be removing the lobby just now.
  do {
    room_.create();
  } while (!publish(greeting, "") && Clock::now() < end);
  room_.ring(Room::Side::leader);
  std::optional<std::string> session;
  const auto is_answered = [&] { return (session = read_file(room_.path() / token)).has_value(); };
  if (!room_.wait(Room::Side::followers, end, is_answered)) throw give_up(greeting);
  return *session;
}

void Lobby::confirm(const std::string& session) const {
  publish(room_.inbox() / name_note(meeting_, session), "");
  room_.ring(Room::Side::leader);
}

os::Descriptor Lobby::take_the_lead() const {
  room_.create();
  auto lead = hold(room_.path() / "leader", 0);
  if (lead) return lead;
  if (errno != EAGAIN) throw os::system_failure("write in " + room_.path().string());
  throw runtime_failure("another rank 0 is waiting in {}; give each job its own BUGLE_JOB",
                        room_.path().string());
}

Clock::time_point Lobby::deadline() const {
  return Clock::now() + std::chrono::duration_cast<Clock::duration>(meeting_.patience);
}

Error Lobby::missed(const Roll& roll) const {
  return runtime_failure(
      "{} of {} did not come to {} within {} s; that folder must be shared by all hosts "
      "(BUGLE_MCA_ess_folder), and every rank must join (BUGLE_MCA_ess_folder_timeout)",
      roll.name_missing(), meeting_.size, room_.path().parent_path().string(),
      meeting_.patience.count());
}

// With no rank 0 to take them away, the greetings show who else has come. They stay until the
// last of the waiters has given up.
Error Lobby::give_up(const Path& greeting) const {
  Roll roll(meeting_.size, meeting_.rank);
  for (const auto& folder : {room_.inbox(), room_.path()}) {
    for (const auto& name : list(folder)) {
      if (const auto note = parse_note(meeting_, name)) roll.mark(note->rank);
    }
  }
  ::rename(greeting.c_str(), (room_.path() / greeting.filename()).c_str());
  if (list(room_.inbox()).empty()) discard_all(room_.path());
  return missed(roll);
}

}  // namespace bugle::ess::folder
