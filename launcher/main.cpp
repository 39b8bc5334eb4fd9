// bugle: the launcher.

#include <unistd.h>

#include "launcher/direct/task.hpp"
#include "launcher/launch.hpp"

namespace {

int complain(const char* message, int status) {
  std::fprintf(stderr, "bugle: %s\n", message);
  return status;
}

}  // namespace

int main(int argc, char** argv) try {
  using namespace bugle;
  const launcher::Timeline timeline;
  const auto origin = os::begin_process();
  const auto request = options::parse({argv, argv + argc}, origin.environment, origin.prefix);
  if (!request.answer.empty()) {
    if (!os::write_all(STDOUT_FILENO, request.answer)) throw os::system_failure("write the answer");
    return EXIT_SUCCESS;
  }
  if (direct::is_task(request, origin.environment)) direct::run_task(request, origin, timeline);

  launcher::Launch(request, origin, timeline).run({root_daemon, root_daemon, wire::random_key()});
} catch (const bugle::Error& error) {
  return complain(error.what(), error.status());
} catch (const std::exception& error) {
  return complain(error.what(), bugle::status::runtime_failure);
}
