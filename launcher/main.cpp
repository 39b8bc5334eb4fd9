// bugle: the launcher.

#include <unistd.h>

#include "launcher/direct/task.hpp"
#include "launcher/launch.hpp"
#include "launcher/singleton_spawn.hpp"
#include "runtime/os/shortage.hpp"

int main(int argc, char** argv) try {
  using namespace bugle;
  if (argc > 0) launcher::pass_on_singletons_call(argv);
  const launcher::Timeline timeline;
  const auto origin = os::begin_process();
  const auto request = options::parse({argv, argv + argc}, origin.environment, origin.prefix);
  if (!request.answer.empty()) {
    if (!os::write_all(STDOUT_FILENO, request.answer)) throw os::system_failure("write the answer");
    return EXIT_SUCCESS;
  }
  os::need_spare_memory();  // while the message that says so still needs no thread
  if (direct::is_task(request, origin.environment)) direct::run_task(request, origin, timeline);

  launcher::Launch(request, origin, timeline).run({{.key = wire::random_key()}});
} catch (const std::exception& exception) {
  const auto error = bugle::os::as_error(exception);
  std::fprintf(stderr, "bugle: %s\n", error.what());
  return error.status();
}
