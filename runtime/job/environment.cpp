#include "runtime/job/environment.hpp"

#include <algorithm>
#include <initializer_list>

#include "runtime/text/words.hpp"

namespace bugle {
namespace {

// A pattern is a name, or the start of one and then '*'.
bool matches(std::string_view name, std::initializer_list<std::string_view> patterns) {
  return std::any_of(patterns.begin(), patterns.end(), [&](std::string_view pattern) {
    return pattern.ends_with('*') ? name.starts_with(pattern.substr(0, pattern.size() - 1))
                                  : name == pattern;
  });
}

}  // namespace

Environment read_environment(const char* const* entries) {
  Environment environment;
  for (; entries != nullptr && *entries != nullptr; ++entries) {
    const std::string_view entry = *entries;
    const auto equals = entry.find('=');
    if (equals != std::string_view::npos) {
      environment.emplace(entry.substr(0, equals), entry.substr(equals + 1));
    }
  }
  return environment;
}

std::string value_of(const Environment& environment, std::string_view name) {
  const auto found = environment.find(name);
  return found == environment.end() ? std::string() : found->second;
}

bool has_prefix(const Environment& environment, std::string_view prefix) {
  const auto next = environment.lower_bound(prefix);
  return next != environment.end() && next->first.starts_with(prefix);
}

bool belongs_to_login(std::string_view name) {
  return matches(name, {"HOSTNAME",
                        "HOST",
                        "HOME",
                        "USER",
                        "LOGNAME",
                        "SHELL",
                        "MAIL",
                        "TMPDIR",
                        "PWD",
                        "OLDPWD",
                        "SHLVL",
                        "_",
                        "SSH_*",
                        "DISPLAY",
                        "WAYLAND_DISPLAY",
                        "XAUTHORITY",
                        "XDG_RUNTIME_DIR",
                        "XDG_SESSION_*",
                        "XDG_SEAT",
                        "XDG_VTNR",
                        "DBUS_SESSION_BUS_ADDRESS",
                        "KRB5CCNAME",
                        "TMUX",
                        "TMUX_PANE",
                        "STY",
                        "GPG_TTY",
                        "BUGLE_SESSION"});
}

bool is_slurms_for_host(std::string_view name) {
  return matches(name, {"SLURMD_NODENAME", "SLURM_CPUS_ON_NODE", "SLURM_GPUS_ON_NODE",
                        "SLURM_TOPOLOGY_ADDR*", "CUDA_VISIBLE_DEVICES", "ROCR_VISIBLE_DEVICES",
                        "GPU_DEVICE_ORDINAL", "ZE_AFFINITY_MASK"});
}

Environment without_slurm_step(Environment environment) {
  std::erase_if(environment, [](const auto& entry) {
    return matches(entry.first,
                   {"SLURM_STEP*", "SLURM_PROCID", "SLURM_LOCALID", "SLURM_NODEID", "SLURM_GTIDS",
                    "SLURM_TASK_PID", "SLURM_LAUNCH_NODE_IPADDR", "SLURM_SRUN_COMM_*",
                    "SLURM_CPU_BIND*", "SLURM_PTY_*", "SLURM_PMI*", "SLURM_DISTRIBUTION",
                    "SLURM_DIST_PLANESIZE", "SLURM_ARBITRARY_NODELIST"});
  });
  return environment;
}

Environment without_outer_job(Environment environment) {
  // A rank's own launch would wait for the very slots that the rank has.
  if (environment.contains(added_variables)) environment.erase("BUGLE_DVM");
  for (const auto& name : text::split(value_of(environment, added_variables), ",")) {
    environment.erase(name);
  }
  std::erase_if(environment, [](const auto& entry) {
    return matches(
        entry.first,
        {added_variables, "PMI_FD", "PMI_PORT", "PMI_ID", "PMI_JOBID", "PMI_RANK", "PMI_SIZE",
         "PMI_SPAWNED", "OMPI_PARENT_PORT", "PMIX_NAMESPACE", "PMIX_RANK", "PMIX_SERVER_*",
         "PMIX_SYSTEM_TMPDIR", "PMIX_SECURITY_MODE", "PMIX_BFROP_BUFFER_TYPE", "PMIX_GDS_MODULE",
         "PMIX_DSTORE_*", "PMIX_HOSTNAME", "PMIX_VERSION"});
  });
  return environment;
}

}  // namespace bugle
