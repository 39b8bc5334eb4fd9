// bugled: started by another daemon, which tells it the rest on standard input.

#include <unistd.h>

#include <boost/algorithm/string/predicate.hpp>

#include "daemon/bugled.hpp"
#include "runtime/os/shortage.hpp"

namespace bugle {
namespace {

// One srun started them all, and gave each the same input.
void find_self_in_slurm_step(plm::Preamble& preamble, Environment& login) {
  const auto name = value_of(login, "SLURMD_NODENAME");
  const auto& hosts = preamble.summons->hosts;
  const auto own = std::find_if(hosts.begin(), hosts.end(),
                                [&](const auto& host) { return boost::iequals(host, name); });
  if (own == hosts.end())
    throw runtime_failure("SLURMD_NODENAME '{}' is not among the job's hosts", name);
  preamble.daemon = own - hosts.begin() + preamble.summons->first;
  // The ranks get the allocation's variables from the launcher, and none of this step's.
  std::erase_if(login, [](const auto& entry) {
    const auto& variable = entry.first;
    return (variable.starts_with("SLURM") || variable.starts_with("SRUN_")) &&
           !is_slurms_for_host(variable);
  });
}

}  // namespace
}  // namespace bugle

int main(int argc, char** /*argv*/) try {
  using namespace bugle;
  auto origin = os::begin_process();
  auto preamble =
      argc > 1 || ::isatty(STDIN_FILENO) == 1 ? std::nullopt : plm::read_preamble(STDIN_FILENO);
  if (!preamble) {
    fmt::print(stderr,
               "bugled {}: bugle starts this daemon itself, and talks to it on standard input\n",
               BUGLE_VERSION);
    return status::bad_input;
  }
  if (preamble->summons) find_self_in_slurm_step(*preamble, origin.environment);
  run_bugled(origin, *preamble, {});
} catch (const std::exception& error) {
  std::fprintf(stderr, "bugled: %s\n", bugle::os::as_error(error).what());
  return bugle::status::runtime_failure;
}
