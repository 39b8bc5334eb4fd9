#pragma once

#include <termios.h>

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "launcher/options/request.hpp"
#include "runtime/os/loop.hpp"
#include "runtime/wire/messages.hpp"

namespace bugle::streams {

// How standard input reaches its ranks. `rank_is_here` is about the one that was asked for.
InputMode choose_input_mode(const options::Request& request, std::uint32_t job_size,
                            bool rank_is_here);

// The daemons whose ranks read standard input through an InputRelay.
std::vector<DaemonId> relay_targets(const Job& job);

// A rank that is killed cannot put the terminal back as it found it.
class TerminalSettings {
 public:
  TerminalSettings();
  void restore() const;

 private:
  termios settings_{};
};

// Reads standard input for ranks that cannot read it themselves, no faster than they take it.
// Like Writer, it has a thread and is never destroyed.
class InputRelay {
 public:
  using Send = std::function<void(DaemonId, const std::string& bytes)>;

  InputRelay(os::Loop& loop, const std::vector<DaemonId>& targets, Send send);

  void on_taken(DaemonId daemon, const wire::InputTaken& taken);

 private:
  void read_forever();
  void on_read(const std::string& bytes);
  void allow_reads();

  os::Loop& loop_;
  Send send_;
  std::map<DaemonId, std::uint64_t> in_flight_;  // of those that still want input
  os::Pipe permits_ = os::make_pipe();           // a byte for each read that the thread may make
  std::uint64_t reads_allowed_ = 0;
};

}  // namespace bugle::streams
