#pragma once

#include <sys/wait.h>
#include <unistd.h>

#include <string>

#include "runtime/os/descriptor.hpp"
#include "runtime/os/spawn.hpp"

namespace bugle::tests {

inline os::Command shell_command(const std::string& script, const std::string& shell = "/bin/sh") {
  return {.path = shell, .argv = {shell, "-c", script}, .heritage = os::own_heritage()};
}

inline std::string output_of(const os::Command& command) {
  auto pipe = os::make_pipe();
  const auto child = os::spawn(command, {{pipe.writer.get(), STDOUT_FILENO}});
  if (child.pid == 0) throw runtime_failure("{}: {}", command.path, os::explain(child.error));
  pipe.writer.close();
  std::string output;
  for (char byte = 0; os::read_exactly(pipe.reader.get(), {&byte, 1});) output += byte;
  ::waitpid(child.pid, nullptr, 0);
  return output;
}

}  // namespace bugle::tests
