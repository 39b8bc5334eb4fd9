#include "daemon/ranks/program.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>

#include "runtime/os/descriptor.hpp"

namespace bugle::ranks {
namespace {

std::string first_line_of(const std::string& path) {
  const os::Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  std::string head(256, '\0');
  head.resize(std::max<ssize_t>(::read(file.get(), head.data(), head.size()), 0));
  return head.substr(0, head.find('\n'));
}

// execvp hands a text file with no #! line to the shell, and scripts rely on it.
bool is_bare_script(const std::string& path) {
  const auto line = first_line_of(path);
  return ::access(path.c_str(), X_OK) == 0 && !line.empty() && !line.starts_with("#!") &&
         line.find('\0') == std::string::npos;
}

std::string choose_folder(const App& app, const Environment& login) {
  if (::access((app.folder + "/.").c_str(), X_OK) == 0) return app.folder;
  if (app.folder_is_required) {
    throw Error(status::cannot_run, fmt::format("cannot enter the working folder {}: {}",
                                                app.folder, os::explain(errno)));
  }
  const auto home = value_of(login, "HOME");
  return ::access(home.c_str(), X_OK) == 0 ? home : "/";
}

}  // namespace

std::string Program::environment_with(const Environment& own) {
  const auto is_named = [](const std::string& name, const auto& entry) {
    return name == entry.first;
  };
  if (common_block.empty() ||
      !std::equal(overridden.begin(), overridden.end(), own.begin(), own.end(), is_named)) {
    auto common = environment;
    overridden.clear();
    for (const auto& [name, value] : own) common.erase(overridden.emplace_back(name));
    common_block = os::as_block(common);
  }
  return common_block + os::as_block(own);
}

Program locate(const Programs& programs, const App& app, const Environment& login) {
  Program program{"", app.argv, choose_folder(app, login),
                  user_environment(programs, app, without_slurm_step(login))};
  const auto& name = app.argv.front();
  auto path = value_of(program.environment.contains("PATH") ? program.environment : login, "PATH");
  if (path.empty()) path = "/usr/local/bin:/usr/bin:/bin";
  program.path = os::find_program(name, app.search_first + ':' + path + ":.", program.folder);
  if (program.path.empty()) {
    const bool was_searched = name.find('/') == std::string::npos;
    throw Error(status::not_found,
                name.starts_with('/')
                    ? fmt::format("{}: not found", name)
                    : fmt::format("{}: not found in {}{}", name, was_searched ? "PATH or " : "",
                                  program.folder));
  }
  if (is_bare_script(program.path)) {
    program.argv.front() = program.path;
    program.path = "/bin/sh";
    program.argv.insert(program.argv.begin(), program.path);
  }
  return program;
}

Error spawn_failure(const Program& program, const os::Spawned& spawned) {
  const auto& name = program.argv.front();
  const auto why = os::explain(spawned.error);
  switch (spawned.step) {
    case os::SpawnStep::find:  // only a scheduler's task looks for itself, and may run another
      return {status::not_found, "the program of its task is not found"};
    case os::SpawnStep::fork:
    case os::SpawnStep::prepare:
      return runtime_failure("cannot start {}: {}", name, why);
    case os::SpawnStep::bind:
      return runtime_failure("cannot bind {} to its CPUs: {}; try --bind-to none", name, why);
    case os::SpawnStep::enter_folder:
      return {status::cannot_run, fmt::format("cannot enter {}: {}", program.folder, why)};
    case os::SpawnStep::exec:
      break;
  }
  if (spawned.error != ENOENT)
    return {status::cannot_run, fmt::format("cannot run {}: {}", name, why)};
  const auto* const cause = first_line_of(program.path).ends_with('\r')
                                ? "its #! line ends in a carriage return; convert it with dos2unix"
                                : "its interpreter is not found";
  return {status::cannot_run, fmt::format("cannot run {}: {}", name, cause)};
}

}  // namespace bugle::ranks
