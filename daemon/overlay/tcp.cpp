#include "daemon/overlay/tcp.hpp"

#include <ifaddrs.h>
#include <net/if.h>
#include <netinet/tcp.h>

#include <algorithm>
#include <boost/asio/ip/tcp.hpp>

namespace bugle::overlay {
namespace {

using Endpoint = boost::asio::ip::tcp::endpoint;

void set_option(const os::Descriptor& socket, int level, int name, int value) {
  ::setsockopt(socket.get(), level, name, &value, sizeof value);
}

os::Descriptor open_socket(const Endpoint& endpoint) {
  os::Descriptor socket(
      ::socket(endpoint.protocol().family(), SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  if (socket) set_option(socket, IPPROTO_TCP, TCP_NODELAY, 1);
  return socket;
}

}  // namespace

std::vector<std::string> own_addresses() {
  ifaddrs* list = nullptr;
  if (::getifaddrs(&list) != 0) throw os::system_failure("list this host's addresses");
  std::vector<std::string> addresses;
  for (const auto* entry = list; entry != nullptr; entry = entry->ifa_next) {
    if (entry->ifa_addr == nullptr || (entry->ifa_flags & IFF_UP) == 0) continue;
    const auto family = entry->ifa_addr->sa_family;
    if (family != AF_INET && family != AF_INET6) continue;
    Endpoint endpoint;
    std::memcpy(endpoint.data(), entry->ifa_addr,
                family == AF_INET ? sizeof(sockaddr_in) : sizeof(sockaddr_in6));
    const auto address = endpoint.address();
    if (address.is_loopback() || (address.is_v6() && address.to_v6().is_link_local())) continue;
    addresses.push_back(address.to_string());
  }
  ::freeifaddrs(list);
  return addresses;
}

Port open_port() {
  for (const auto protocol : {boost::asio::ip::tcp::v6(), boost::asio::ip::tcp::v4()}) {
    Endpoint endpoint(protocol, 0);
    auto socket = open_socket(endpoint);
    set_option(socket, IPPROTO_IPV6, IPV6_V6ONLY, 0);
    auto size = static_cast<socklen_t>(endpoint.size());
    if (::bind(socket.get(), endpoint.data(), size) != 0 ||
        ::listen(socket.get(), SOMAXCONN) != 0) {
      continue;
    }
    ::getsockname(socket.get(), endpoint.data(), &size);
    return {std::move(socket), {own_addresses(), endpoint.port()}};
  }
  throw os::system_failure("listen for other daemons");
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

void watch_for_silence(const os::Descriptor& socket, std::chrono::seconds timeout) {
  constexpr int probes = 5;
  const auto interval = static_cast<int>(std::max<std::int64_t>(timeout.count() / (probes + 1), 1));
  set_option(socket, SOL_SOCKET, SO_KEEPALIVE, 1);
  set_option(socket, IPPROTO_TCP, TCP_KEEPIDLE, interval);
  set_option(socket, IPPROTO_TCP, TCP_KEEPINTVL, interval);
  set_option(socket, IPPROTO_TCP, TCP_KEEPCNT, probes);
}

}  // namespace bugle::overlay
