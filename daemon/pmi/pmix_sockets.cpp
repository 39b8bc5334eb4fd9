// OpenPMIx talks to its clients over TCP on loopback, and shows its host neither its sockets nor
// its answers. But it makes its port with bind, takes callers with accept and answers with writev,
// so these three definitions stand in for the C library's.

#include "daemon/pmi/pmix_sockets.hpp"

#include <fcntl.h>
#include <linux/tcp.h>
#include <netinet/in.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <condition_variable>
#include <cstdint>
#include <mutex>
#include <thread>

#include "daemon/pmi/pmix_groups.hpp"
#include "daemon/pmi/pmix_version.hpp"
#include "runtime/os/descriptor.hpp"
#include "runtime/os/network.hpp"

namespace bugle::pmi {
namespace {

constexpr std::chrono::milliseconds wait_for_descriptors{50};
constexpr std::chrono::microseconds pause_between_tries{500};

struct Client {
  ino_t inode = 0;
  ino_t servers_inode = 0;
  GroupReply group_reply = GroupReply::nothing;
  Handshake handshake = {};
  std::uint64_t bytes_answered = 0;
  bool has_fenced = false;  // with its whole job
};

std::mutex mutex;
std::map<int, Client> clients;  // by the server's descriptor, which a later client may get again
std::map<const SocketReserve*, os::Descriptor> reserves;

std::atomic<int> offered_listener = -1;
bool is_open = false;  // the server knows the jobs of those who call
std::condition_variable opened;

int bind_or_take_over(int fd, const sockaddr* address, socklen_t size) {
  const int listener = address->sa_family == AF_INET ? offered_listener.exchange(-1) : -1;
  if (listener < 0) return static_cast<int>(::syscall(SYS_bind, fd, address, size));
  return ::dup3(listener, fd, O_CLOEXEC) < 0 ? -1 : 0;
}

// Briefly: in newer versions, the thread that takes callers is the one that registers jobs.
bool wait_until_open() {
  std::unique_lock lock(mutex);
  return opened.wait_for(lock, std::chrono::microseconds(100), [] { return is_open; });
}

std::uint64_t bytes_received(int fd) {
  tcp_info info{};
  socklen_t size = sizeof info;
  ::getsockopt(fd, IPPROTO_TCP, TCP_INFO, &info, &size);
  return info.tcpi_bytes_received;
}

ino_t inode_of(int fd) {
  struct stat socket {};
  ::fstat(fd, &socket);
  return socket.st_ino;
}

bool has_hung_up(int fd) {
  pollfd hung_up{fd, POLLRDHUP, 0};
  return ::poll(&hung_up, 1, 0) > 0;
}

// The server closes its end once it has dealt with all that the client said.
bool any_left_unheard() {
  const std::lock_guard lock(mutex);
  return std::ranges::any_of(clients, [](const auto& client) {
    return has_hung_up(client.first) && inode_of(client.first) == client.second.servers_inode;
  });
}

std::string peek_at_handshake(int fd) {
  constexpr int patience_ms = 1000;
  pollfd caller{fd, POLLIN, 0};
  ::poll(&caller, 1, patience_ms);
  std::array<char, 512> bytes{};
  const auto count = ::recv(fd, bytes.data(), bytes.size(), MSG_PEEK | MSG_DONTWAIT);
  return {bytes.data(), count > 0 ? static_cast<std::size_t>(count) : 0};
}

// The library believes the user id that a client states, and stops serving everybody while it
// waits for a new client's first words. The kernel knows who is really calling.
bool admit(int fd) {
  const auto caller = os::other_end_of(fd);
  if (caller && (caller->owner != ::geteuid() || caller->inode == 0)) return false;
  const auto handshake = peek_at_handshake(fd);
  const Client client{caller ? caller->inode : 0, inode_of(fd), reply_expected(handshake),
                      parse_handshake(handshake)};
  const std::lock_guard lock(mutex);
  clients[fd] = client;
  return true;
}

// A client's leaving, however orderly, breaks any fence that its rank is due at. So a rank's next
// program, or its next session, gets no first answer while its neighbours are still in their last.
bool is_too_early(int fd) {
  const std::lock_guard lock(mutex);
  const auto own = clients.find(fd);
  if (own == clients.end() || own->second.bytes_answered > 0) return false;
  bool any_behind = false;
  for (const auto& [other_fd, other] : clients) {
    if (!other.has_fenced || other.handshake.job != own->second.handshake.job ||
        inode_of(other_fd) != other.servers_inode || has_hung_up(other_fd))
      continue;
    if (other.handshake.rank == own->second.handshake.rank) return false;  // a tool that it has run
    any_behind = true;
  }
  return any_behind && inode_of(fd) == own->second.servers_inode;
}

GroupReply note_answer(int fd) {
  const std::lock_guard lock(mutex);
  const auto client = clients.find(fd);
  if (client == clients.end()) return GroupReply::nothing;
  client->second.bytes_answered = bytes_received(fd);
  return client->second.group_reply;
}

ssize_t answer(int fd, const iovec* pieces, int count) {
  if (is_too_early(fd)) {
    std::this_thread::sleep_for(pause_between_tries);
    errno = EAGAIN;
    return -1;
  }
  const auto group_reply = note_answer(fd);
  if (count == 2) {
    const std::string_view header(static_cast<char*>(pieces[0].iov_base), pieces[0].iov_len);
    const std::string_view body(static_cast<char*>(pieces[1].iov_base), pieces[1].iov_len);
    if (const auto whole = mended_reply(header, body, group_reply)) {
      return os::write_all(fd, *whole) ? static_cast<ssize_t>(header.size() + body.size()) : -1;
    }
  }
  return ::syscall(SYS_writev, fd, pieces, count);
}

// Clients leave Nagle's algorithm on. In MPI_Finalize one sends a notice that gets no answer, and
// its next request would wait 40 ms for the ACK, which the kernel delays again after every answer.
void acknowledge_promptly(int fd) {
  const int on = 1;
  ::setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
  ::setsockopt(fd, IPPROTO_TCP, TCP_QUICKACK, &on, sizeof on);
}

// After any other error, the library would stop listening for good.
int no_call() {
  const bool has_own_thread = server_version() < Version{4, 2, 6} || server_version() == Version{5};
  errno = has_own_thread ? ECONNABORTED : EAGAIN;
  return -1;
}

int take_call(int listener, sockaddr* address, socklen_t* size) {
  if (!wait_until_open()) return no_call();
  const int fd = ::accept4(listener, address, size, SOCK_CLOEXEC);
  if (fd < 0 && errno != EMFILE && errno != ENFILE) return fd;
  if (fd >= 0 && admit(fd)) return fd;
  if (fd >= 0) {
    ::close(fd);
  } else if (std::unique_lock lock(mutex); !reserves.empty()) {
    reserves.erase(reserves.begin());
  } else {
    lock.unlock();
    std::this_thread::sleep_for(wait_for_descriptors);
  }
  return no_call();
}

}  // namespace

PortHandover::PortHandover(int listener) { offered_listener = listener; }

PortHandover::~PortHandover() {
  offered_listener = -1;
  const std::lock_guard lock(mutex);
  is_open = true;
  opened.notify_all();
}

bool PortHandover::is_taken() { return offered_listener < 0; }

SocketReserve::SocketReserve() {
  auto spare = os::duplicate(STDERR_FILENO);
  const std::lock_guard lock(mutex);
  reserves.emplace(this, std::move(spare));
}

SocketReserve::~SocketReserve() {
  const std::lock_guard lock(mutex);
  reserves.erase(this);
}

void note_fence_of(std::string_view job) {
  const std::lock_guard lock(mutex);
  for (auto& [fd, client] : clients) {
    if (client.bytes_answered > 0 && client.handshake.job == job) client.has_fenced = true;
  }
}

void await_last_words() {
  constexpr int most_pauses = 5000;
  for (int pauses = 0; pauses < most_pauses && any_left_unheard(); ++pauses) {
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
}

std::map<ino_t, bool> clients_waiting() {
  const std::lock_guard lock(mutex);
  std::map<ino_t, bool> waiting;
  for (const auto& [fd, client] : clients) {
    waiting[client.inode] = bytes_received(fd) > client.bytes_answered;
  }
  return waiting;
}

}  // namespace bugle::pmi

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): glibc's names are reserved
extern "C" int bind(int fd, const sockaddr* address, socklen_t size) noexcept {
  return bugle::pmi::bind_or_take_over(fd, address, size);
}

extern "C" int accept(int listener, sockaddr* address, socklen_t* size) {
  return bugle::pmi::take_call(listener, address, size);
}

extern "C" ssize_t writev(int fd, const iovec* pieces, int count) {
  const auto written = bugle::pmi::answer(fd, pieces, count);
  const int error = errno;
  bugle::pmi::acknowledge_promptly(fd);
  errno = error;
  return written;
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
