#include "ess/folder/room.hpp"

#include <fcntl.h>
#include <sys/epoll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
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

// In milliseconds. A share of the time spent so far lets short waits end promptly, and long ones
// cost little. However many wait, together they look at most 2,000 times a second.
int pause_after(Clock::duration waited, std::uint32_t waiters) {
  const auto share = std::clamp<Clock::duration>(waited / 4, 2ms, 250ms);
  return static_cast<int>(std::max<Clock::duration>(share, waiters * 500us) / 1ms);
}

// At both ends: otherwise each close would wake all who listen.
os::Descriptor open_bell(const Path& bell) { return open_path(bell, O_RDWR | O_NONBLOCK); }

// Hears each write to a named pipe, and leaves the bytes there so that all others do too.
class Ear {
 public:
  explicit Ear(const Path& bell) : pipe_(open_bell(bell)), poller_(::epoll_create1(EPOLL_CLOEXEC)) {
    if (!poller_) throw os::system_failure("wait for the other ranks");
    epoll_event writes{.events = EPOLLIN | EPOLLET};
    ::epoll_ctl(poller_.get(), EPOLL_CTL_ADD, pipe_.get(), &writes);
  }

  void listen(int milliseconds) const {
    epoll_event heard{};
    ::epoll_wait(poller_.get(), &heard, 1, milliseconds);
  }

 private:
  os::Descriptor pipe_;
  os::Descriptor poller_;
};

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

void Room::ring(Side side) const {
  const auto pipe = open_bell(bell(side));
  std::array<char, 64> earlier{};
  if (::read(pipe.get(), earlier.data(), earlier.size()) >= 0 || errno == EAGAIN)
    os::write_all(pipe.get(), "!");
}

bool Room::wait(Side side, Clock::time_point deadline, const std::function<bool()>& is_done) const {
  const Ear ear(bell(side));
  const auto start = Clock::now();
  for (auto now = start;; now = Clock::now()) {
    forget_absent_names(side == Side::leader ? inbox() : folder_, now - start > 1s);
    if (is_done()) return true;
    if (now >= deadline) return false;
    ear.listen(pause_after(now - start, side == Side::leader ? 1 : ranks_));
  }
}

}  // namespace bugle::ess::folder
