#include "launcher/direct/door.hpp"

#include <poll.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "runtime/bytes.hpp"
#include "runtime/os/host_name.hpp"
#include "runtime/os/this_process.hpp"

namespace bugle::direct {
namespace {

struct Introduction {
  Rank rank;
  std::uint32_t local_rank;
  int pmi_fd;
};

os::Descriptor open_socket() {
  os::Descriptor socket(::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
  if (!socket) throw os::system_failure("create a socket");
  return socket;
}

// 0 for another user's.
pid_t process_behind(const os::Descriptor& socket) {
  ucred peer{};
  socklen_t size = sizeof peer;
  const bool is_known = ::getsockopt(socket.get(), SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0;
  return is_known && peer.uid == ::geteuid() ? peer.pid : 0;
}

}  // namespace

// Bound to no name, a socket gets a free abstract one, which leaves no file behind.
Door::Door() : socket_(open_socket()) {
  sockaddr_un address{AF_UNIX};
  auto* generic = reinterpret_cast<sockaddr*>(&address);
  socklen_t size = sizeof address;
  if (::bind(socket_.get(), generic, sizeof address.sun_family) != 0 ||
      ::listen(socket_.get(), SOMAXCONN) != 0 ||
      ::getsockname(socket_.get(), generic, &size) != 0) {
    throw os::system_failure("listen for the step's tasks");
  }
  address_.assign(reinterpret_cast<const char*>(&address), size);
}

ranks::Tasks Door::admit(std::uint32_t count, std::chrono::seconds patience) {
  using Clock = std::chrono::steady_clock;
  const auto deadline = Clock::now() + patience;
  os::allow_many_descriptors();
  ranks::Tasks tasks(count);
  for (std::uint32_t admitted = 0; admitted < count;) {
    pollfd door{socket_.get(), POLLIN, 0};
    const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline - Clock::now()).count();
    if (left <= 0 || ::poll(&door, 1, static_cast<int>(left)) == 0) {
      throw runtime_failure("only {} of the {} tasks on {} came to its daemon", admitted, count,
                            os::host_name());
    }
    os::Descriptor socket(::accept4(socket_.get(), nullptr, nullptr, SOCK_CLOEXEC));
    if (!socket) throw os::system_failure("admit a task");
    const pid_t pid = process_behind(socket);
    Introduction task{};
    if (pid == 0 || !os::read_exactly(socket.get(), {reinterpret_cast<char*>(&task), sizeof task}))
      continue;
    auto reports = os::duplicate(socket.get());
    tasks.at(task.local_rank) = {fmt::format("the task of rank {}", task.rank), pid, task.pmi_fd,
                                 std::move(socket), std::move(reports)};
    ++admitted;
  }
  close();
  return tasks;
}

os::Descriptor knock(const std::string& address, Rank rank, std::uint32_t local_rank, int pmi_fd) {
  auto socket = open_socket();
  sockaddr_un door{};
  const auto size = address.copy(reinterpret_cast<char*>(&door), sizeof door);
  const Introduction self{rank, local_rank, pmi_fd};
  if (::connect(socket.get(), reinterpret_cast<sockaddr*>(&door), size) != 0 ||
      process_behind(socket) == 0 || !os::write_all(socket.get(), bytes_of(self))) {
    throw os::system_failure("reach the task that is this host's daemon");
  }
  return socket;
}

}  // namespace bugle::direct
