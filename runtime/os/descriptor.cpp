#include "runtime/os/descriptor.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <filesystem>
#include <memory>
#include <system_error>
#include <vector>

namespace bugle::os {
namespace {

// Whether a call that returned -1 is worth repeating, once `fd` is ready for `events`.
bool wait_to_retry(int fd, short events) {
  if (errno != EAGAIN) return errno == EINTR;
  pollfd entry{fd, events, 0};
  ::poll(&entry, 1, -1);
  return true;
}

}  // namespace

std::string explain(int code) {
  rlimit files{};
  switch (code) {
    case EMFILE:
      ::getrlimit(RLIMIT_NOFILE, &files);
      return fmt::format("the limit of {} open files is reached; raise it (ulimit -n)",
                         files.rlim_cur);
    case EAGAIN:
      return "the limit on processes is reached; raise it (ulimit -u, or the cgroup's pids.max)";
    case ENOMEM:
      return "out of memory; raise the limit (ulimit -v, or the cgroup's memory.max)";
    default:
      return std::generic_category().message(code);
  }
}

Error system_failure(std::string_view action) {
  return runtime_failure("cannot {}: {}", action, explain(errno));
}

void Descriptor::close() {
  if (fd_ >= 0) ::close(release());
}

Pipe make_pipe() {
  std::array<int, 2> ends{};
  if (::pipe2(ends.data(), O_CLOEXEC) != 0) throw system_failure("create a pipe");
  return {Descriptor(ends[0]), Descriptor(ends[1])};
}

SocketPair make_socket_pair() {
  std::array<int, 2> ends{};
  if (::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    throw system_failure("create a socket");
  }
  return {Descriptor(ends[0]), Descriptor(ends[1])};
}

Descriptor open_null() {
  Descriptor null(::open("/dev/null", O_RDWR | O_CLOEXEC));
  if (!null) throw system_failure("open /dev/null");
  return null;
}

Descriptor duplicate(int fd, int lowest) {
  Descriptor copy(::fcntl(fd, F_DUPFD_CLOEXEC, lowest));
  if (!copy) throw system_failure("duplicate a descriptor");
  return copy;
}

std::optional<std::string_view> read_some(int fd) {
  constexpr std::size_t size = 256 << 10;
  thread_local const auto buffer = std::make_unique_for_overwrite<std::array<char, size>>();
  ssize_t count = 0;
  do {
    count = ::read(fd, buffer->data(), size);
  } while (count < 0 && errno == EINTR);
  if (count < 0 && errno == EAGAIN) return std::nullopt;
  return std::string_view(buffer->data(), std::max<ssize_t>(count, 0));
}

std::string read_all(int fd) {
  std::string all;
  for (std::string_view bytes; !(bytes = read_some(fd).value_or("")).empty();) all += bytes;
  return all;
}

bool read_exactly(int fd, std::span<char> bytes) {
  while (!bytes.empty()) {
    const auto count = ::read(fd, bytes.data(), bytes.size());
    if (count == 0 || (count < 0 && !wait_to_retry(fd, POLLIN))) return false;
    if (count > 0) bytes = bytes.subspan(count);
  }
  return true;
}

bool write_all(int fd, std::string_view bytes) {
  while (!bytes.empty()) {
    const auto count = ::write(fd, bytes.data(), bytes.size());
    if (count < 0 && !wait_to_retry(fd, POLLOUT)) return false;
    if (count > 0) bytes.remove_prefix(count);
  }
  return true;
}

bool write_file(const std::string& path, std::string_view bytes) {
  const Descriptor file(::open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600));
  return file && write_all(file.get(), bytes);
}

void close_private_descriptors(std::span<const int> kept) {
  std::vector<int> open;
  for (const auto& entry : std::filesystem::directory_iterator("/proc/self/fd")) {
    open.push_back(std::stoi(entry.path().filename()));
  }
  for (const int fd : open) {
    const bool is_kept = std::find(kept.begin(), kept.end(), fd) != kept.end();
    if (!is_kept && ::fcntl(fd, F_GETFD) == FD_CLOEXEC) ::close(fd);
  }
}

}  // namespace bugle::os
