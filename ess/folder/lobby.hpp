#pragma once

#include <cstdint>
#include <string>

#include "ess/folder/roll.hpp"
#include "ess/folder/room.hpp"
#include "runtime/os/descriptor.hpp"

namespace bugle::ess::folder {

struct Meeting {
  Path lobby;  // named after the job, and so possibly left by an earlier one
  Rank rank;
  std::uint32_t size;
  std::chrono::duration<double> patience;
};

// Unique among all processes on all hosts.
std::string fresh_name();

// Where rank 0 tells the others the name of the job's own, fresh folder. It answers each greeting
// under that greeting's fresh name, and counts only receipts for its own folder, so nothing that
// an earlier job left can be taken for a living rank.
class Lobby {
 public:
  explicit Lobby(Meeting meeting)
      : meeting_(std::move(meeting)), room_(meeting_.lobby, meeting_.size) {}

  // For rank 0. Returns once every rank has confirmed `session`, with the lobby removed.
  void welcome_all(const std::string& session) const;

  // For the others, in this order.
  std::string ask_for_session() const;
  void confirm(const std::string& session) const;

 private:
  os::Descriptor take_the_lead() const;
  Clock::time_point deadline() const;
  Error missed(const Roll& roll) const;
  Error give_up(const Path& greeting) const;

  Meeting meeting_;
  Room room_;
};

}  // namespace bugle::ess::folder
