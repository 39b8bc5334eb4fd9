#include "ess/folder/room.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include "runtime/os/descriptor.hpp"

namespace bugle::ess::folder {
namespace {

using namespace std::chrono_literals;

os::Descriptor open_path(const Path& path, int flags) {
  return os::Descriptor(::open(path.c_str(), flags | O_CLOEXEC, 0600));
}

bool is_gone() { return errno == ENOENT || errno == ESTALE; }

Error cannot(std::string_view action, const Path& path) {
  return runtime_failure("cannot {} {}: {}; set BUGLE_MCA_ess_folder to a shared folder of yours",
                         action, path.string(), os::explain(errno));
}

// An NFS client remembers that a name was absent until it sees the folder's time change. Opening
// the folder makes it ask for that time. Setting it covers a server whose clock is too coarse to
// tell two changes apart.
void forget_absent_names(const Path& folder, bool insist) {
  const auto opened = open_path(folder, O_RDONLY | O_DIRECTORY);
  if (opened && insist) ::futimens(opened.get(), nullptr);
}

// A share of the time spent so far: short waits end promptly, and long ones cost little.
int pause_after(Clock::duration waited) {
  const auto share = std::chrono::duration_cast<std::chrono::milliseconds>(waited / 4);
  return static_cast<int>(std::clamp(share, 4ms, 250ms).count());
}

}  // namespace

bool publish(const Path& file, std::string_view bytes) {
  const auto draft = file.parent_path() / ('.' + file.filename().string());
  auto output = open_path(draft, O_WRONLY | O_CREAT | O_TRUNC);
  // NFS reports a full disk only when the file is closed.
  if (output && os::write_all(output.get(), bytes) && ::close(output.release()) == 0 &&
      ::rename(draft.c_str(), file.c_str()) == 0) {
    return true;
  }
  if (is_gone()) return false;
  throw cannot("write", file);
}

std::optional<std::string> read_file(const Path& file) {
  const auto input = open_path(file, O_RDONLY);
  struct stat status {};
  if (!input || ::fstat(input.get(), &status) != 0) {
    if (is_gone()) return std::nullopt;
    throw cannot("read", file);
  }
  std::string bytes(status.st_size, '\0');
  if (!os::read_exactly(input.get(), bytes)) return std::nullopt;
  return bytes;
}

std::vector<std::string> list(const Path& folder) {
  std::vector<std::string> names;
  std::error_code gone;
  for (std::filesystem::directory_iterator entry(folder, gone), end; entry != end;
       entry.increment(gone)) {
    auto name = entry->path().filename().string();
    if (!name.starts_with('.')) names.push_back(std::move(name));
  }
  return names;
}

void discard(const Path& path) { ::remove(path.c_str()); }

void discard_all(const Path& path) {
  std::error_code ignored;
  std::filesystem::remove_all(path, ignored);
}

void make_private_folder(const Path& folder) {
  if (::mkdir(folder.c_str(), 0700) == 0) return;
  if (errno != EEXIST) throw cannot("create", folder);
  struct stat status {};
  if (::lstat(folder.c_str(), &status) != 0) throw cannot("examine", folder);
  if (!S_ISDIR(status.st_mode) || status.st_uid != ::geteuid() || (status.st_mode & 077) != 0) {
    throw runtime_failure(
        "{} is not a private folder of yours; remove it, or set BUGLE_MCA_ess_folder",
        folder.string());
  }
}

void Room::create() const {
  for (const auto& folder : {folder_, inbox()}) {
    if (::mkdir(folder.c_str(), 0700) != 0 && errno != EEXIST && !is_gone()) {
      throw cannot("create", folder);
    }
  }
  // On a file system that has no named pipes, ranks only look.
  for (const auto side : {Side::leader, Side::followers}) ::mkfifo(bell(side).c_str(), 0600);
}

// A pipe's readers all see it hang up when a writer has come and gone.
void Room::ring(Side side) const { open_path(bell(side), O_WRONLY | O_NONBLOCK); }

bool Room::wait(Side side, Clock::time_point deadline, const std::function<bool()>& is_done) const {
  const auto start = Clock::now();
  for (auto now = start;; now = Clock::now()) {
    const auto ear = open_path(bell(side), O_RDONLY | O_NONBLOCK);
    forget_absent_names(side == Side::leader ? inbox() : folder_, now - start > 1s);
    if (is_done()) return true;
    if (now >= deadline) return false;
    pollfd entry{ear.get(), POLLIN, 0};
    ::poll(&entry, 1, pause_after(now - start));
  }
}

}  // namespace bugle::ess::folder
