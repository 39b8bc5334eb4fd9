#include "launcher/direct/task.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>

#include "daemon/bugled.hpp"
#include "daemon/ranks/keeper_process.hpp"
#include "launcher/direct/door.hpp"
#include "launcher/direct/meeting.hpp"
#include "launcher/launch.hpp"
#include "runtime/job/slurm_steps.hpp"
#include "runtime/os/affinity.hpp"
#include "runtime/text/words.hpp"

namespace bugle::direct {
namespace {

// Marks the ranks of a direct launch, which still look like their tasks.
constexpr const char* step_variable = "BUGLE_STEP";

std::string step_name(const Environment& environment) {
  return value_of(environment, "SLURM_JOB_ID") + '.' + value_of(environment, "SLURM_STEP_ID");
}

std::uint32_t count_in(const Environment& environment, std::string_view name) {
  const auto value = value_of(environment, name);
  if (const auto count = text::parse_count(value)) return *count;
  throw bad_input("this looks like a Slurm step, but {} is '{}', which is no number", name, value);
}

// Steps started from such a shell inherit the variable, but not the terminal.
bool is_typed_in_a_shell(const Environment& environment) {
  return environment.contains("SLURM_PTY_PORT") &&
         value_of(environment, "SLURM_TASK_PID") != std::to_string(::getpid()) &&
         os::Descriptor(::open("/dev/tty", O_RDONLY | O_CLOEXEC));
}

bool says_how_many_or_where(const options::Request& request) {
  const auto& app = request.apps.front();
  const auto& placement = request.placement;
  return request.apps.size() > 1 || app.ranks || !app.hosts.empty() || placement.ranks_per_host ||
         placement.ranks_per_package || placement.hydra_ppn || !placement.rankfile.empty() ||
         text::lower_case(placement.map_by).starts_with("ppr");
}

void refuse_what_srun_decides(const options::Request& request) {
  const auto& placement = request.placement;
  const auto& output = request.output;
  if (!(placement.map_by + placement.rank_by + placement.bind_to + placement.cpu_set).empty() ||
      placement.cpus_per_rank || placement.gpus_per_rank > 0 || request.display_map ||
      request.report_bindings) {
    throw bad_input(
        "srun has placed these ranks: use its --distribution, --cpu-bind and --gpu-bind, or give "
        "bugle -n in a step of one task");
  }
  if (!(output.line_prefix + output.stdout_file + output.stderr_file).empty() ||
      output.merge_stderr || request.input_to != options::InputTo::one_rank ||
      request.input_rank != 0) {
    throw bad_input("these ranks have srun's streams: use its --label, --output and --input");
  }
}

bool is_first_task(const Environment& environment) {
  return value_of(environment, "SLURM_PROCID") == "0";
}

void check_request(const options::Request& request, const Environment& environment) try {
  refuse_what_srun_decides(request);
} catch (const Error& error) {
  if (is_first_task(environment)) throw;
  ::_exit(error.status());  // every task finds the same, and one message is enough
}

// Where the other hosts' daemons call the launcher, if this task becomes that.
std::optional<overlay::Port> port_for_daemons(const Environment& environment) {
  const bool is_alone = value_of(environment, "SLURM_STEP_NUM_NODES") == "1";
  if (!is_first_task(environment) || is_alone) return std::nullopt;
  return overlay::open_port();
}

// Of the daemon's order, only the variables and the PMI socket apply.
os::Spawned start_own_rank(const ranks::Order& order, int pmi_fd, const options::Request& request,
                           const os::Origin& origin) {
  auto programs = launcher::programs_of(request, origin.environment);
  programs.environment = origin.environment;
  try {
    auto program = ranks::locate(programs, programs.apps.front(), origin.environment);
    auto variables = os::from_block(order.command.environment);
    variables["PWD"] = program.folder;
    variables[step_variable] = step_name(origin.environment);
    // The plan knew only the first task's environment.
    if (!value_of(program.environment, "HFI_UNIT").empty()) variables.erase("HFI_UNIT");
    return os::spawn({program.path,
                      program.argv,
                      program.environment_with(variables),
                      program.folder,
                      origin.heritage,
                      {},
                      ::getpgrp()},
                     {{order.descriptors.back().get(), pmi_fd}});
  } catch (const Error&) {
    return {0, ENOENT, os::SpawnStep::find};
  }
}

[[noreturn]] void keep_own_rank(const Meeting& meeting, const options::Request& request,
                                const os::Origin& origin) {
  const auto reserved = ranks::reserve_pmi_fd();
  const auto daemon = knock(meeting.door, meeting.rank, meeting.local_rank, reserved.get());
  ranks::keep_ranks({daemon.get(), daemon.get(), reserved.get()}, [&](const ranks::Order& order) {
    return start_own_rank(order, reserved.get(), request, origin);
  });
  ::_exit(EXIT_SUCCESS);
}

}  // namespace

bool is_task(const options::Request& request, const Environment& environment) {
  if (!environment.contains("SLURM_STEP_ID") || request.dry_run || !request.dvm_file.empty() ||
      says_how_many_or_where(request))
    return false;
  const bool is_special = value_of(environment, "SLURM_STEP_ID").starts_with('-') ||
                          count_in(environment, "SLURM_STEP_ID") >= first_special_step;
  const bool is_a_ranks_own_launch = value_of(environment, step_variable) == step_name(environment);
  if (is_special || is_a_ranks_own_launch || is_typed_in_a_shell(environment)) return false;
  const auto tasks = count_in(environment, "SLURM_STEP_NUM_TASKS");
  if (const auto rank = count_in(environment, "SLURM_PROCID"); rank >= tasks) {
    throw bad_input("SLURM_PROCID={} does not fit SLURM_STEP_NUM_TASKS={}", rank, tasks);
  }
  return tasks > 1;
}

void run_task(const options::Request& request, const os::Origin& origin,
              const launcher::Timeline& timeline) {
  check_request(request, origin.environment);
  Door door;
  auto key = wire::random_key();
  auto port = port_for_daemons(origin.environment);
  const Card card{door.address(), os::own_cpus(), request.apps.front().argv.front(),
                  is_first_task(origin.environment) ? std::string(key.begin(), key.end()) : "",
                  port ? port->contact : wire::Contact{}};
  const auto meeting = meet(card, request.settings, plm::launch_timeout(request.settings));

  const pid_t keeper = meeting.local_rank == 0 ? ::fork() : 0;
  if (keeper < 0) throw os::system_failure("start a rank");
  if (keeper == 0) keep_own_rank(meeting, request, origin);
  auto tasks = door.admit(meeting.local_size, plm::launch_timeout(request.settings));
  std::copy_n(meeting.key.begin(), std::min(meeting.key.size(), key.size()), key.begin());
  if (meeting.daemon != root_daemon) {
    if (meeting.root.port == 0)
      throw bad_input("SLURM_STEP_NUM_NODES is 1, but the step is on several hosts");
    run_bugled(origin, {key, meeting.daemon, wire::Summons{meeting.root, {}}}, std::move(tasks));
  }
  const auto step = step_of(meeting.tasks);
  launcher::Launch(request, origin, timeline, &step)
      .run({{.key = key, .port = std::move(port)}, std::move(tasks)});
}

}  // namespace bugle::direct
