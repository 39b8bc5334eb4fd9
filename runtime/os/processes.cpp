#include "runtime/os/processes.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <csignal>
#include <cstring>
#include <filesystem>
#include <map>

#include "runtime/os/descriptor.hpp"
#include "runtime/os/spawn.hpp"
#include "runtime/text/words.hpp"

namespace bugle::os {
namespace {

Descriptor open_about(pid_t pid, std::string_view name) {
  return Descriptor(::open(fmt::format("/proc/{}/{}", pid, name).c_str(), O_RDONLY | O_CLOEXEC));
}

}  // namespace

std::optional<Process> read_process(pid_t pid) {
  const auto line = read_some(open_about(pid, "stat").get()).value_or("");
  const auto name_start = line.find('(');
  const auto name_end = line.rfind(')');
  if (name_end == std::string_view::npos) return std::nullopt;
  const auto fields = text::split(line.substr(name_end + 1), " ");
  constexpr unsigned exiting_flag = 4;     // the kernel's PF_EXITING
  constexpr unsigned no_exec_flag = 0x40;  // and PF_FORKNOEXEC

  // As proc(5) numbers them.
  const auto field = [&](std::size_t number) { return std::stoull(fields.at(number - 3)); };
  return Process{pid,
                 static_cast<pid_t>(field(4)),
                 static_cast<pid_t>(field(5)),
                 std::string(line.substr(name_start + 1, name_end - name_start - 1)),
                 field(14) + field(15) + field(16) + field(17),
                 field(33),
                 (field(9) & exiting_flag) != 0,
                 field(34),
                 (field(9) & no_exec_flag) != 0};
}

std::optional<Environment> variables_of(pid_t pid) {
  const auto file = open_about(pid, "environ");
  const auto block = read_all(file.get());
  auto variables = from_block(block);
  if (!file || (variables.empty() && !block.empty())) return std::nullopt;
  return variables;
}

bool has_loaded(pid_t pid, std::string_view library) {
  return read_all(open_about(pid, "maps").get()).find(fmt::format("/{}", library)) !=
         std::string::npos;
}

std::vector<ino_t> sockets_of(pid_t pid) {
  std::vector<ino_t> inodes;
  std::error_code gone;
  std::filesystem::directory_iterator entry(fmt::format("/proc/{}/fd", pid), gone);
  for (; entry != end(entry); entry.increment(gone)) {
    struct stat file {};
    if (::stat(entry->path().c_str(), &file) == 0 && S_ISSOCK(file.st_mode)) {
      inodes.push_back(file.st_ino);
    }
  }
  return inodes;
}

bool reap_children(const std::function<void(pid_t, int)>& on_exit, int options) {
  while (true) {
    int wait_status = 0;
    const pid_t pid = ::waitpid(-1, &wait_status, WNOHANG | options);
    if (pid <= 0) return pid == 0;
    if (on_exit) on_exit(pid, wait_status);
  }
}

bool wait_for_a_death(std::chrono::milliseconds patience) {
  sigset_t deaths;
  ::sigemptyset(&deaths);
  ::sigaddset(&deaths, SIGCHLD);
  const timespec limit{patience.count() / 1000, patience.count() % 1000 * 1'000'000};
  return ::sigtimedwait(&deaths, nullptr, &limit) > 0;
}

std::vector<Process> descendants(const std::vector<pid_t>& ancestors) {
  std::multimap<pid_t, Process> by_parent;
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator("/proc", ignored)) {
    const auto pid =
        static_cast<pid_t>(text::parse_count(entry.path().filename().c_str()).value_or(0));
    if (pid == 0) continue;
    if (auto process = read_process(pid)) by_parent.emplace(process->parent, *process);
  }
  std::vector<Process> found;
  const auto add_children = [&](pid_t parent) {
    while (auto node = by_parent.extract(parent)) found.push_back(std::move(node.mapped()));
  };
  for (const auto ancestor : ancestors) add_children(ancestor);
  for (std::size_t next = 0; next < found.size();) add_children(found[next++].pid);
  return found;
}

void end_descendants() {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(10);
  while (reap_children() && std::chrono::steady_clock::now() < deadline) {
    const auto left = descendants({::getpid()});
    if (left.empty()) return;
    for (const auto& process : left) ::kill(process.pid, SIGKILL);
    while (reap_children() && wait_for_a_death(std::chrono::milliseconds(50))) {
    }
  }
}

std::string describe_signal(int signal) {
  const char* name = ::sigabbrev_np(signal);
  if (name == nullptr) return fmt::format("signal {}", signal);
  return fmt::format("SIG{} ({})", name, ::sigdescr_np(signal));
}

}  // namespace bugle::os
