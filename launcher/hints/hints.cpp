#include "launcher/hints/hints.hpp"

#include <algorithm>

#include "launcher/hints/open_mpi.hpp"
#include "runtime/mca/parameter.hpp"

namespace bugle::hints {
namespace {

const mca::Parameter<bool> enabled{
    "hints", true, "Tell the MPI libraries not to probe for hardware that no host of the job has."};

Hardware anywhere(const std::vector<Hardware>& hosts) {
  Hardware any;
  for (const auto& host : hosts) {
    any.fabric |= host.fabric;
    any.omni_path |= host.omni_path;
    any.true_scale |= host.true_scale;
    any.accelerator |= host.accelerator;
    any.kernel_copy |= host.kernel_copy;
  }
  return any;
}

bool user_sets(const Evidence& evidence, std::string_view prefix) {
  return std::any_of(
      evidence.environments.begin(), evidence.environments.end(),
      [&](const Environment& environment) { return has_prefix(environment, prefix); });
}

// One hint must be right for every rank, so all must have been told the same.
std::optional<OpenMpiSettings> common_open_mpi_settings(const Evidence& evidence) {
  const auto& files = evidence.libraries.front().open_mpi;
  const auto variables = open_mpi_variables(evidence.environments.front());
  for (const auto& library : evidence.libraries) {
    if (!library.open_mpi || library.open_mpi != files) return std::nullopt;
  }
  Environment any_program;
  for (const auto& environment : evidence.environments) {
    any_program.insert(environment.begin(), environment.end());
    if (open_mpi_variables(environment) != variables) return std::nullopt;
  }
  return OpenMpiSettings{*files, variables, any_program, evidence.on_one_host};
}

// UCX patches the memory calls to keep a cache of pages pinned for devices, and recent versions
// wait 50 ms for each patch.
bool ucx_needs_memory_events(const Evidence& evidence, const Hardware& hardware) {
  if (hardware.fabric || hardware.accelerator || hardware.kernel_copy) return true;
  if (user_sets(evidence, "UCX_MEM_") || user_sets(evidence, "UCX_RCACHE_ENABLE")) return true;
  for (const auto& library : evidence.libraries) {
    if (library.ucx_memory_is_configured) return true;
    if (library.open_mpi && asks_for_ucx(*library.open_mpi, evidence.on_one_host)) return true;
  }
  return std::any_of(evidence.environments.begin(), evidence.environments.end(),
                     [&](const auto& variables) {
                       return asks_for_ucx(open_mpi_variables(variables), evidence.on_one_host);
                     });
}

}  // namespace

Environment choose(const Evidence& evidence, const mca::Settings& settings) {
  if (!enabled(settings) || evidence.libraries.empty()) return {};
  const auto hardware = anywhere(evidence.hardware);
  Environment hints;
  if (const auto open_mpi = common_open_mpi_settings(evidence)) {
    hints = open_mpi_exclusions(*open_mpi, hardware);
  }
  if (!ucx_needs_memory_events(evidence, hardware)) hints["UCX_MEM_EVENTS"] = "no";
  if (!hardware.accelerator && !user_sets(evidence, "HWLOC_")) {
    hints["HWLOC_PLUGINS_BLACKLIST"] =
        "hwloc_cuda,hwloc_gl,hwloc_levelzero,hwloc_nvml,hwloc_opencl,hwloc_rsmi";
  }
  return hints;
}

}  // namespace bugle::hints
