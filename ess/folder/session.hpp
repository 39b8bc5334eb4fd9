#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "ess/folder/roll.hpp"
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

  // Each leaves, and ends the waits of the other ranks, now or later. They get the same Error.
  [[noreturn]] void fail(const std::string& message);
  // They exit with `status`. False if some are still there after `patience`.
  bool abort(int status, Clock::duration patience);

 private:
  void lead(const Path& table, const std::string& bytes, Clock::time_point deadline);
  void follow(const Path& table, const std::string& bytes, Clock::time_point deadline);
  void collect(std::vector<std::string>& parts, Roll& roll) const;

  bool announce(const std::string& notice) const;
  void heed_notice();

  Path seat(Rank rank) const { return room_.path() / "present" / std::to_string(rank); }
  void note_presence(Rank rank);
  bool has_left(Rank rank) const;
  std::optional<Rank> first_to_have_left(const Roll& roll) const;
  [[noreturn]] void mourn(Rank rank);
  void leave();

  Room room_;
  Rank rank_;
  std::uint32_t size_;
  os::Descriptor seat_;
  std::vector<bool> shows_lock_;  // by rank: some file systems keep locks within a host
  std::uint32_t gathers_ = 0;
};

}  // namespace bugle::ess::folder
