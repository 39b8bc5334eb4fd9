#include <fcntl.h>

#include "daemon/plm/starter.hpp"
#include "runtime/mca/parameter.hpp"
#include "runtime/os/descriptor.hpp"
#include "runtime/os/spawn.hpp"
#include "runtime/text/words.hpp"

namespace bugle::plm {
namespace {

const mca::Parameter<std::string> more_arguments{
    "plm_slurm_args", "", "More arguments for the srun that starts the daemons."};

// srun takes its defaults from the variables that describe the user's own tasks, and they would
// shrink the daemons' share, multiply them, or redirect their streams.
Environment for_srun(Environment environment) {
  std::erase_if(environment, [](const auto& entry) {
    const std::string_view name = entry.first;
    if (name.starts_with("SRUN_")) return true;
    return name.starts_with("SLURM_") && !name.starts_with("SLURM_JOB") &&
           !name.starts_with("SLURM_CONF") && !name.starts_with("SLURM_CLUSTER") &&
           !name.starts_with("SLURM_HET") && name != "SLURM_WORKING_CLUSTER" &&
           name != "SLURM_JWT" && name != "SLURM_NETWORK";
  });
  return environment;
}

class Slurm : public Starter {
 public:
  Slurm(std::string srun, std::string arguments, Environment environment)
      : srun_(std::move(srun)),
        arguments_(std::move(arguments)),
        environment_(std::move(environment)) {}

  bool starts_all_at_once() const override { return true; }

  AgentCommand command_for(std::span<const Host> hosts, const std::string& bugled,
                           const std::filesystem::path& folder) const override {
    // In a file, since one argument holds only some thousands of names.
    const std::string list = folder / "hosts";
    std::string names;
    for (const auto& host : hosts) names += host.name + '\n';
    if (!os::write_file(list, names)) throw os::system_failure("write " + list);

    const auto count = std::to_string(hosts.size());
    // A daemon gets all that the allocation has on its host, whatever other steps are using.
    std::vector<std::string> words{srun_,
                                   "--job-name=bugled",
                                   "--quiet",
                                   "--nodes=" + count,
                                   "--ntasks=" + count,
                                   "--ntasks-per-node=1",
                                   "--nodelist=" + list,
                                   "--overlap",
                                   "--whole",
                                   "--cpu-bind=none",
                                   "--mpi=none",
                                   "--export=ALL",
                                   "--input=all",
                                   "--kill-on-bad-exit=0",
                                   "--wait=0",
                                   "--chdir=/"};
    for (auto& word : text::split(arguments_, " \t")) words.push_back(std::move(word));
    words.push_back(bugled);
    return {std::move(words), for_srun(environment_)};
  }

  bool is_news(std::string_view line) const override {
    return line.find(" CANCELLED AT ") != std::string_view::npos ||
           line.find("Node failure") != std::string_view::npos;
  }

 private:
  std::string srun_;
  std::string arguments_;
  Environment environment_;
};

mca::Offer<Starter> offer(const mca::Settings& settings, const Context& context) {
  auto environment = context.variables();
  if (!environment.contains("SLURM_JOB_ID")) return mca::Unavailable{"SLURM_JOB_ID is not set"};
  auto srun = os::find_program("srun", value_of(environment, "PATH"), "");
  if (srun.empty()) return mca::Unavailable{"srun is not in PATH"};
  return std::make_unique<Slurm>(std::move(srun), more_arguments(settings), std::move(environment));
}

const mca::Component component{framework, "slurm", 75,
                               "Starts all daemons with one srun, inside an allocation.", &offer};

}  // namespace
}  // namespace bugle::plm
