#include "daemon/overlay/tcp.hpp"

#include <netinet/tcp.h>

#include <algorithm>
#include <boost/asio/ip/tcp.hpp>
#include <limits>

#include "runtime/os/network.hpp"

namespace bugle::overlay {
namespace {

using Endpoint = boost::asio::ip::tcp::endpoint;

void set_option(int socket, int level, int name, std::int64_t wanted) {
  const auto value = static_cast<int>(wanted);
  ::setsockopt(socket, level, name, &value, sizeof value);
}

void probe_every(int socket, std::chrono::seconds interval) {
  set_option(socket, SOL_SOCKET, SO_KEEPALIVE, 1);
  set_option(socket, IPPROTO_TCP, TCP_KEEPIDLE, interval.count());
  set_option(socket, IPPROTO_TCP, TCP_KEEPINTVL, interval.count());
}

os::Descriptor open_socket(const Endpoint& endpoint) {
  os::Descriptor socket(
      ::socket(endpoint.protocol().family(), SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  if (socket) set_option(socket.get(), IPPROTO_TCP, TCP_NODELAY, 1);
  return socket;
}

}  // namespace

std::vector<std::string> own_addresses() {
  std::vector<std::string> addresses;
  for (auto& interface : os::interfaces()) {
    if (interface.is_routable) addresses.push_back(std::move(interface.address));
  }
  return addresses;
}

Port open_port(Reach reach) {
  namespace ip = boost::asio::ip;
  const bool is_open = reach == Reach::network;
  for (auto endpoint : is_open ? std::vector<Endpoint>{{ip::tcp::v6(), 0}, {ip::tcp::v4(), 0}}
                               : std::vector<Endpoint>{{ip::address_v4::loopback(), 0}}) {
    auto socket = open_socket(endpoint);
    if (!socket) continue;
    set_option(socket.get(), IPPROTO_IPV6, IPV6_V6ONLY, 0);
    auto size = static_cast<socklen_t>(endpoint.size());
    if (::bind(socket.get(), endpoint.data(), size) != 0 ||
        ::listen(socket.get(), SOMAXCONN) != 0) {
      continue;
    }
    ::getsockname(socket.get(), endpoint.data(), &size);
    return {std::move(socket),
            {is_open ? own_addresses() : std::vector<std::string>{}, endpoint.port()}};
  }
  throw os::system_failure(is_open ? "listen for other daemons" : "listen on 127.0.0.1");
}

Listener::Listener(os::Loop& loop, Port port, std::function<void(os::Descriptor)> on_connection)
    : socket_(loop, std::move(port.socket)),
      pause_(loop),
      contact_(std::move(port.contact)),
      on_connection_(std::move(on_connection)) {
  socket_.when_readable([this] { accept(); });
}

void Listener::accept() {
  os::Descriptor connection(::accept4(socket_.fd(), nullptr, nullptr, SOCK_CLOEXEC));
  if (!connection && (errno == EMFILE || errno == ENFILE)) {
    return pause_.start(std::chrono::seconds(1), [this] { accept(); });
  }
  socket_.when_readable([this] { accept(); });
  if (connection) on_connection_(std::move(connection));
}

os::Descriptor connect_to(const std::string& address, std::uint16_t port) {
  const Endpoint endpoint(boost::asio::ip::make_address(address), port);
  auto socket = open_socket(endpoint);
  if (::connect(socket.get(), endpoint.data(), endpoint.size()) != 0 && errno != EINPROGRESS) {
    socket.close();
  }
  return socket;
}

void break_if_unanswered(int socket, std::chrono::seconds limit) {
  constexpr int probes = 20;
  probe_every(socket, limit / probes + std::chrono::seconds(1));
  set_option(socket, IPPROTO_TCP, TCP_KEEPCNT, probes);
}

void probe_forever(int socket, std::chrono::seconds interval) {
  probe_every(socket, interval);
  set_option(socket, IPPROTO_TCP, TCP_USER_TIMEOUT, std::numeric_limits<int>::max());
}

std::chrono::milliseconds time_since_answer(int socket) {
  tcp_info info{};
  socklen_t size = sizeof info;
  ::getsockopt(socket, IPPROTO_TCP, TCP_INFO, &info, &size);
  return std::chrono::milliseconds(info.tcpi_last_ack_recv);
}

}  // namespace bugle::overlay
