#include "launcher/singleton_spawn.hpp"

#include <unistd.h>

#include <filesystem>

#include "daemon/overlay/tcp.hpp"
#include "runtime/error.hpp"
#include "runtime/job/environment.hpp"
#include "runtime/text/words.hpp"

namespace bugle::launcher {

void pass_on_singletons_call(char** argv) {
  if (argv[1] == nullptr || std::string_view(argv[1]) != "-pmi_args") return;
  for (const std::filesystem::path folder :
       text::split(value_of(read_environment(environ), "PATH"), ":")) {
    std::error_code absent;
    const auto program = folder / "mpiexec";
    const auto file = std::filesystem::canonical(program, absent);
    if (absent || file.filename() == "bugle" ||
        std::filesystem::equivalent(file, "/proc/self/exe", absent))
      continue;
    // Hydra looks for its helpers beside the program that its name leads to.
    argv[0] = const_cast<char*>(program.c_str());
    ::execv(program.c_str(), argv);
  }
  // It would wait for ever for a call.
  if (const auto port = text::parse_count(argv[2] != nullptr ? argv[2] : "")) {
    overlay::connect_to("127.0.0.1", static_cast<std::uint16_t>(*port));
  }
  throw bad_input("an MPICH program can spawn only under a launcher; start it with bugle -n 1");
}

}  // namespace bugle::launcher
