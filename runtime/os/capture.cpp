#include "runtime/os/capture.hpp"

#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

namespace bugle::os {

Capture::Capture(Loop& loop, const Command& command, Done done) : done_(std::move(done)) {
  auto pipe = make_pipe();
  const auto null = open_null();
  pid_ = spawn(command, {{null.get(), STDIN_FILENO},
                         {pipe.writer.get(), STDOUT_FILENO},
                         {pipe.writer.get(), STDERR_FILENO}})
             .pid;
  pipe_ = Watch(loop, std::move(pipe.reader));
  pipe_.when_readable([this] { read(); });
}

Capture::~Capture() {
  // One that has been reaped is no child any more, and its id may be another's.
  siginfo_t state{};
  if (done_ && pid_ != 0 && ::waitid(P_PID, pid_, &state, WEXITED | WNOHANG | WNOWAIT) == 0)
    ::kill(pid_, SIGKILL);
}

void Capture::read() {
  const auto bytes = read_some(pipe_.fd());
  if (bytes && bytes->empty()) return std::exchange(done_, {})(std::move(text_));
  text_ += bytes.value_or("");
  pipe_.when_readable([this] { read(); });
}

}  // namespace bugle::os
