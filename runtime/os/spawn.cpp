#include "runtime/os/spawn.hpp"

#include <fcntl.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <filesystem>

#include "runtime/text/words.hpp"

namespace bugle::os {
namespace {

constexpr int signal_count = 64;

struct Child {
  const Command& command;
  const std::vector<Redirection>& redirections;
  std::vector<char*> argv;
  std::vector<char*> environment;
  std::vector<cpu_set_t> cpus;
  pid_t parent;
  const Heritage& parents_heritage;
  Spawned result;
};

std::vector<char*> pointers_to(const std::vector<std::string>& words) {
  std::vector<char*> pointers;
  pointers.reserve(words.size() + 1);
  for (const auto& word : words) pointers.push_back(const_cast<char*>(word.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

std::vector<char*> pointers_into(const std::string& block) {
  std::vector<char*> pointers;
  for (std::size_t at = 0; at < block.size(); at += std::strlen(&block[at]) + 1) {
    pointers.push_back(const_cast<char*>(&block[at]));
  }
  pointers.push_back(nullptr);
  return pointers;
}

std::vector<cpu_set_t> as_mask(const CpuSet& cpus) {
  if (cpus.empty()) return {};
  std::vector<cpu_set_t> mask(cpus.back() / CPU_SETSIZE + 1);
  for (const auto cpu : cpus) CPU_SET(cpu % CPU_SETSIZE, &mask[cpu / CPU_SETSIZE]);
  return mask;
}

template <class Resource>
void set_soft_limit(Resource resource, std::uint64_t wanted) {
  rlimit limit{};
  ::getrlimit(resource, &limit);
  limit.rlim_cur = std::min<rlim_t>(wanted, limit.rlim_max);
  ::setrlimit(resource, &limit);
}

// Only what differs from `own`: each call is paid for once a rank.
void adopt(const Heritage& heritage, const Heritage& own) {
  if (heritage.umask != own.umask) ::umask(heritage.umask);
  if (heritage.stack_limit != own.stack_limit) set_soft_limit(RLIMIT_STACK, heritage.stack_limit);
  if (heritage.core_limit != own.core_limit) set_soft_limit(RLIMIT_CORE, heritage.core_limit);
  sigset_t blocked;
  ::sigemptyset(&blocked);
  for (int signal = 1; signal <= signal_count; ++signal) {
    const auto bit = mask_of({signal});
    if (((heritage.ignored_signals ^ own.ignored_signals) & bit) != 0) {
      ::signal(signal, (heritage.ignored_signals & bit) != 0 ? SIG_IGN : SIG_DFL);
    }
    if ((heritage.blocked_signals & bit) != 0) ::sigaddset(&blocked, signal);
  }
  ::sigprocmask(SIG_SETMASK, &blocked, nullptr);
}

// Returns only on failure. It runs in the parent's memory, so it allocates nothing.
SpawnStep become(Child& child) {
  const auto& command = child.command;
  if (command.dies_with_parent) ::prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (command.debugger != 0) ::prctl(PR_SET_PTRACER, command.debugger);
  if (::getppid() != child.parent) ::_exit(EXIT_FAILURE);
  if (::setpgid(0, command.process_group) != 0) return SpawnStep::prepare;
  for (const auto [from, to] : child.redirections) {
    if ((from == to ? ::fcntl(to, F_SETFD, 0) : ::dup2(from, to)) < 0) return SpawnStep::prepare;
  }
  if (!command.folder.empty() && ::chdir(command.folder.c_str()) != 0) {
    return SpawnStep::enter_folder;
  }
  if (!child.cpus.empty() &&
      ::sched_setaffinity(0, child.cpus.size() * sizeof(cpu_set_t), child.cpus.data()) != 0) {
    return SpawnStep::bind;
  }
  adopt(command.heritage, child.parents_heritage);
  ::execve(command.path.c_str(), child.argv.data(), child.environment.data());
  return SpawnStep::exec;
}

int run_child(void* argument) {
  auto& child = *static_cast<Child*>(argument);
  child.result.step = become(child);
  child.result.error = errno;
  ::_exit(EXIT_FAILURE);
}

}  // namespace

// posix_spawn cannot set affinity, limits or the parent-death signal, and fork copies page tables.
Spawned spawn(const Command& command, const std::vector<Redirection>& redirections) {
  static const Heritage heritage = own_heritage();  // begin_process makes the last changes to it
  Child child{command,
              redirections,
              pointers_to(command.argv),
              pointers_into(command.environment),
              as_mask(command.cpus),
              ::getpid(),
              heritage,
              {}};
  alignas(16) std::array<char, 64 << 10> stack;
  const pid_t pid =
      ::clone(run_child, stack.data() + stack.size(), CLONE_VM | CLONE_VFORK | SIGCHLD, &child);
  if (pid < 0) return {0, errno, SpawnStep::fork};
  if (child.result.error == 0) return {pid};
  ::waitpid(pid, nullptr, 0);
  return child.result;
}

Heritage own_heritage() {
  Heritage heritage;
  heritage.umask = ::umask(0);
  ::umask(heritage.umask);
  rlimit limit{};
  ::getrlimit(RLIMIT_STACK, &limit);
  heritage.stack_limit = limit.rlim_cur;
  ::getrlimit(RLIMIT_CORE, &limit);
  heritage.core_limit = limit.rlim_cur;
  sigset_t blocked;
  ::sigprocmask(SIG_BLOCK, nullptr, &blocked);
  for (int signal = 1; signal <= signal_count; ++signal) {
    struct sigaction action {};
    ::sigaction(signal, nullptr, &action);
    if (action.sa_handler == SIG_IGN) heritage.ignored_signals |= mask_of({signal});
    if (::sigismember(&blocked, signal) == 1) heritage.blocked_signals |= mask_of({signal});
  }
  return heritage;
}

std::string as_block(const Environment& environment) {
  std::string block;
  for (const auto& [name, value] : environment) {
    block.append(name).append(1, '=').append(value, 0, value.find('\0')).append(1, '\0');
  }
  return block;
}

Environment from_block(const std::string& block) {
  return read_environment(pointers_into(block).data());
}

std::string find_program(const std::string& name, const std::string& search_path,
                         const std::string& folder) {
  const bool has_slash = name.find('/') != std::string::npos;
  std::string unusable;
  for (const auto& entry :
       has_slash ? std::vector<std::string>{""} : text::split(search_path, ":")) {
    const auto path = std::filesystem::path(folder) / entry / name;
    struct stat file {};
    if (::stat(path.c_str(), &file) != 0 || (S_ISDIR(file.st_mode) && !has_slash)) continue;
    if (::access(path.c_str(), X_OK) == 0) return path;
    if (unusable.empty()) unusable = path;
  }
  return unusable;
}

}  // namespace bugle::os
