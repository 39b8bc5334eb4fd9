#include "runtime/os/leftovers.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <charconv>
#include <csignal>

#include "runtime/bytes.hpp"
#include "runtime/os/descriptor.hpp"

namespace bugle::os {
namespace {

namespace fs = std::filesystem;

Descriptor open_claims(const fs::path& session, int flags) {
  return Descriptor(::open((session / "processes").c_str(), flags | O_CLOEXEC, 0600));
}

// A PSM2 segment starts with a version, a flag and its maker's id.
pid_t maker_of_psm2_segment(const fs::path& file) {
  constexpr off_t offset_of_pid = 4;
  const Descriptor segment(::open(file.c_str(), O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK));
  pid_t pid = 0;
  return ::pread(segment.get(), &pid, sizeof pid, offset_of_pid) == sizeof pid ? pid : 0;
}

// Or 0. libfabric names its files PID:UID:INDEX.
pid_t maker_of(const fs::path& file) {
  const std::string name = file.filename();
  if (name.starts_with("psm2_shm.")) return maker_of_psm2_segment(file);
  pid_t pid = 0;
  const std::string_view rest = std::from_chars(name.data(), name.data() + name.size(), pid).ptr;
  return rest.starts_with(fmt::format(":{}:", ::getuid())) ? pid : 0;
}

bool is_finished(pid_t pid) { return pid == ::getpid() || (::kill(pid, 0) != 0 && errno == ESRCH); }

}  // namespace

bool is_own_file(const fs::path& file) {
  struct stat facts {};
  return ::lstat(file.c_str(), &facts) == 0 && facts.st_uid == ::geteuid();
}

void claim_process(const fs::path& session, pid_t pid) {
  if (const auto claims = open_claims(session, O_WRONLY | O_CREAT | O_APPEND)) {
    write_all(claims.get(), bytes_of(pid));
  }
}

std::set<pid_t> claimed_processes(const fs::path& session) {
  std::set<pid_t> processes;
  const auto claims = open_claims(session, O_RDONLY);
  for (pid_t pid = 0; claims && ::read(claims.get(), &pid, sizeof pid) == sizeof pid;) {
    processes.insert(pid);
  }
  return processes;
}

void remove_leftovers(const std::set<pid_t>& processes, const fs::path& folder) {
  if (processes.empty()) return;
  std::error_code ignored;
  for (const auto& file : fs::directory_iterator(folder, ignored)) {
    const auto maker = maker_of(file);
    if (processes.contains(maker) && is_own_file(file) && is_finished(maker))
      fs::remove(file, ignored);
  }
}

}  // namespace bugle::os
