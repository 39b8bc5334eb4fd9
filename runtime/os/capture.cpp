#include "runtime/os/capture.hpp"

#include <unistd.h>

namespace bugle::os {

Capture::Capture(Loop& loop, const Command& command, Done done) : done_(std::move(done)) {
  auto pipe = make_pipe();
  const auto null = open_null();
  spawn(command, {{null.get(), STDIN_FILENO},
                  {pipe.writer.get(), STDOUT_FILENO},
                  {pipe.writer.get(), STDERR_FILENO}});
  pipe_ = Watch(loop, std::move(pipe.reader));
  pipe_.when_readable([this] { read(); });
}

void Capture::read() {
  const auto bytes = read_some(pipe_.fd());
  if (bytes && bytes->empty()) return std::exchange(done_, {})(std::move(text_));
  text_ += bytes.value_or("");
  pipe_.when_readable([this] { read(); });
}

}  // namespace bugle::os
