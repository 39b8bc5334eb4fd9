#pragma once

#include <functional>
#include <string>

#include "runtime/os/loop.hpp"
#include "runtime/os/spawn.hpp"

namespace bugle::os {

// Runs a helper in the background and collects what it prints, errors included. One that cannot
// be started prints nothing. Whoever watches SIGCHLD reaps it.
class Capture {
 public:
  // It may destroy the Capture.
  using Done = std::function<void(std::string text)>;

  Capture(Loop& loop, const Command& command, Done done);
  Capture(const Capture&) = delete;
  Capture& operator=(const Capture&) = delete;
  ~Capture();  // kills a helper that has not finished

 private:
  void read();

  pid_t pid_ = 0;
  Watch pipe_;
  std::string text_;
  Done done_;
};

}  // namespace bugle::os
