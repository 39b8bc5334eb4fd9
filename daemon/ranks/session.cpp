#include "daemon/ranks/session.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>

#include "runtime/mca/parameter.hpp"
#include "runtime/os/descriptor.hpp"
#include "runtime/os/leftovers.hpp"
#include "runtime/os/this_process.hpp"

namespace bugle::ranks {
namespace {

namespace fs = std::filesystem;

const mca::Parameter<std::string> tmpdir{
    "session_tmpdir", "",
    "Where each host keeps a job's temporary files, if not in TMPDIR or /tmp."};

constexpr auto name_prefix = "bugle.";
constexpr auto link_to_folder = "folder";

bool is_writable(const fs::path& folder) { return ::access(folder.c_str(), W_OK | X_OK) == 0; }

fs::path fresh_name_in(const fs::path& parent) {
  return fs::absolute(parent / (name_prefix + os::random_hex(8)));
}

bool is_session_folder(const fs::path& path) {
  return path.filename().native().starts_with(name_prefix) && os::is_own_file(path);
}

// Always of a folder in /dev/shm: on a shared file system, locks may not hold between hosts.
os::Descriptor lock(const fs::path& folder, int kind) {
  os::Descriptor locked(::open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
  if (::flock(locked.get(), kind | LOCK_NB) != 0) locked.close();
  return locked;
}

Error no_folder_in(const std::string& parent) {
  return runtime_failure("cannot create a folder in {}: {}; set TMPDIR or {} to another place",
                         parent, os::explain(errno), tmpdir.name());
}

// MPICH 5 names its segments after the FNV-1a hash of the job's name, and removes them only in
// MPI_Finalize.
std::array<std::string, 2> shared_memory_prefixes(const std::string& job) {
  std::uint32_t hash = 2166136261;
  for (const unsigned char letter : job) hash = (hash ^ letter) * 16777619;
  return {fmt::format("mpich_shm_{:x}_", hash), fmt::format("mpich_vci_{:x}_", hash)};
}

// OpenPMIx removes its clients' files at the same moment, and remove_all stops at the first that
// vanishes under it.
void remove_tree(const fs::path& folder) {
  std::error_code error;
  if (fs::remove(folder, error)) return;  // which needs no descriptor
  for (int attempt = 0; attempt < 100 && (attempt == 0 || fs::exists(folder, error)); ++attempt) {
    fs::remove_all(folder, error);
  }
}

}  // namespace

Session Session::plan(const mca::Settings& settings, const Environment& environment) {
  // A launch by a rank works inside the outer job's folders, which outlive it even if it is killed.
  const fs::path outer = value_of(environment, "BUGLE_SESSION");
  std::error_code absent;
  fs::path memory = outer.empty() ? outer : fs::read_symlink(outer / "shm", absent);
  if (memory.empty()) memory = "/dev/shm";
  std::string parent = is_writable(outer) ? outer.native() : tmpdir(settings);
  if (!parent.empty()) fs::create_directories(parent, absent);
  // A script's TMPDIR often exists only where the script runs.
  const auto usual = value_of(environment, "TMPDIR");
  if (parent.empty()) parent = fs::exists(usual, absent) ? usual : "/tmp";
  return {fresh_name_in(parent), fresh_name_in(memory)};
}

os::Descriptor Session::create() {
  if (::mkdir(folder.c_str(), S_IRWXU) != 0) throw no_folder_in(folder.parent_path());
  if (::mkdir(shared_memory.c_str(), S_IRWXU) != 0) {
    shared_memory.clear();
    return {};
  }
  std::error_code ignored;
  fs::create_symlink(shared_memory, folder / "shm", ignored);
  // The link comes after the lock, and no session without it is taken for abandoned.
  auto held = hold();
  if (held) fs::create_symlink(folder, shared_memory / link_to_folder, ignored);
  return held;
}

os::Descriptor Session::hold() const { return lock(shared_memory, LOCK_SH); }

fs::path Session::make_folder(const std::string& name) const {
  auto path = folder / name;
  if (::mkdir(path.c_str(), S_IRWXU) != 0) throw no_folder_in(folder.parent_path());
  return path;
}

void Session::claim_shared_memory(const std::string& job) const {
  std::error_code ignored;
  // One by one, so that a session that is gone does not come back.
  fs::create_directory(folder / "claims", ignored);
  for (const auto& prefix : shared_memory_prefixes(job)) {
    fs::create_directory(folder / "claims" / prefix, ignored);
  }
}

void Session::claim_process(pid_t pid) const { os::claim_process(folder, pid); }

void Session::remove() const {
  os::remove_leftovers(os::claimed_processes(folder));
  std::error_code ignored;
  for (const auto& claim : fs::directory_iterator(folder / "claims", ignored)) {
    for (const auto& file : fs::directory_iterator("/dev/shm", ignored)) {
      if (file.path().filename().native().starts_with(claim.path().filename().native())) {
        fs::remove(file, ignored);
      }
    }
  }
  fs::remove(folder / "shm", ignored);
  remove_tree(folder);
  if (shared_memory.empty()) return;
  fs::remove(shared_memory / link_to_folder, ignored);
  remove_tree(shared_memory);
}

void remove_abandoned_sessions() {
  std::error_code ignored;
  for (const auto& memory : fs::directory_iterator("/dev/shm", ignored)) {
    if (!is_session_folder(memory)) continue;
    const auto folder = fs::read_symlink(memory.path() / link_to_folder, ignored);
    if (folder.empty() || !lock(memory, LOCK_EX)) continue;
    // A scheduler may have removed it, and then anyone may have taken its name.
    is_session_folder(folder) ? Session{folder, memory}.remove() : remove_tree(memory);
  }
}

}  // namespace bugle::ranks
