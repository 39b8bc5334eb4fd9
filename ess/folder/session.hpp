#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "ess/folder/room.hpp"
#include "runtime/os/descriptor.hpp"

namespace bugle::ess::folder {

// One rank's stay in the job's own folder, which the last to leave removes.
class Session {
 public:
  // Rank 0 comes first, and creates it.
  Session(Path folder, Rank rank, std::uint32_t size);
  Session(const Session&) = delete;
  ~Session() { leave(); }

  // Waits for every rank to bring its bytes, and returns the file that holds them all. An abort
  // ends this process, and a rank that has left or is late is an Error.
  Path gather(const std::string& bytes, std::chrono::duration<double> patience);
  std::string read_from(const Path& table, Rank rank) const;

  // Ends the waits of all ranks, now or later: with an Error, or by exiting with `status`.
  void announce_failure(const std::string& message) const;
  void announce_abort(int status) const;

  // Whether the other ranks leave within that time.
  bool await_departures(Clock::duration patience) const;
  void leave();

 private:
  Path seat(Rank rank) const { return room_.path() / "present" / std::to_string(rank); }
  void announce(const std::string& notice) const;
  void heed_notice();
  void note_presence(Rank rank);
  bool has_left(Rank rank) const;
  void lead(const Path& table, const std::string& bytes, Clock::time_point deadline);
  void follow(const Path& table, const std::string& bytes, Clock::time_point deadline);
  [[noreturn]] void fail(const std::string& message) const;

  Room room_;
  Rank rank_;
  std::uint32_t size_;
  os::Descriptor seat_;
  std::vector<bool> shows_lock_;  // by rank: some file systems keep locks within a host
  std::uint32_t gathers_ = 0;
};

}  // namespace bugle::ess::folder
