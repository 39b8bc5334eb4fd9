#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace bugle::ess::folder {

using Path = std::filesystem::path;
using Clock = std::chrono::steady_clock;

// The file appears whole and never changes, so no cache of it can be stale. False if its folder
// is gone.
bool publish(const Path& file, std::string_view bytes);
std::optional<std::string> read_file(const Path& file);

// Without the files that are still being written.
std::vector<std::string> list(const Path& folder);

// Neither minds what is gone already, and `discard` leaves a folder that is not empty.
void discard(const Path& path);
void discard_all(const Path& path);

// Creates it, or checks that nobody else can write to it.
void make_private_folder(const Path& folder);

// A folder in which rank 0 reads the others' notes, and they read its answers.
class Room {
 public:
  enum class Side { leader, followers };

  Room(Path folder, std::uint32_t ranks) : folder_(std::move(folder)), ranks_(ranks) {}

  const Path& path() const { return folder_; }
  Path inbox() const { return folder_ / "inbox"; }

  // Any rank may, and at the same time as others.
  void create() const;

  // Wakes those of that side that share this kernel. The others notice when they next look.
  void ring(Side side) const;

  // Calls `is_done` until it says yes, or until `deadline` (then the answer is false).
  bool wait(Side side, Clock::time_point deadline, const std::function<bool()>& is_done) const;

 private:
  Path bell(Side side) const { return folder_ / (side == Side::leader ? "bell.0" : "bell"); }

  Path folder_;
  std::uint32_t ranks_;
};

}  // namespace bugle::ess::folder
