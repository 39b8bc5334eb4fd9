#include "transport/lifelines.hpp"

#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>

#include <cerrno>
#include <memory>

namespace bugle::transport {
namespace {

os::Descriptor make_socket(int family) {
  return os::Descriptor(::socket(family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
}

void set_option(const os::Descriptor& socket, int level, int option, int value) {
  ::setsockopt(socket.get(), level, option, &value, sizeof value);
}

// A host that has lost its power resets nothing. The silence allowed outlasts a link's 70 s.
void probe_when_silent(const os::Descriptor& socket) {
  set_option(socket, SOL_SOCKET, SO_KEEPALIVE, 1);
  set_option(socket, IPPROTO_TCP, TCP_KEEPIDLE, 10);
  set_option(socket, IPPROTO_TCP, TCP_KEEPINTVL, 10);
  set_option(socket, IPPROTO_TCP, TCP_KEEPCNT, 8);
}

bool is_connected(const os::Descriptor& socket) {
  sockaddr_storage peer{};
  socklen_t size = sizeof peer;
  return ::getpeername(socket.get(), reinterpret_cast<sockaddr*>(&peer), &size) == 0;
}

}  // namespace

Beacon::Beacon() : listener_(make_socket(AF_INET6)) {
  if (listener_) {
    set_option(listener_, IPPROTO_IPV6, IPV6_V6ONLY, 0);
  } else {
    listener_ = make_socket(AF_INET);
  }
  // An unbound socket listens on a free port of every address.
  if (::listen(listener_.get(), SOMAXCONN) != 0) throw os::system_failure("listen for other ranks");
}

std::uint16_t Beacon::port() const {
  sockaddr_in6 address{};  // both families keep the port in the same place
  socklen_t size = sizeof address;
  ::getsockname(listener_.get(), reinterpret_cast<sockaddr*>(&address), &size);
  return ntohs(address.sin6_port);
}

void Beacon::say_goodbye() {
  while (os::Descriptor watcher{::accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC)}) {
    ::send(watcher.get(), "", 1, MSG_NOSIGNAL | MSG_DONTWAIT);
    watchers_.push_back(std::move(watcher));
  }
}

Lifeline::Lifeline(const std::string& host, const std::string& port) {
  const addrinfo hints{.ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  if (::getaddrinfo(host.empty() ? "127.0.0.1" : host.c_str(), port.c_str(), &hints, &found) != 0) {
    return;
  }
  const std::unique_ptr<addrinfo, decltype(&::freeaddrinfo)> owner(found, &::freeaddrinfo);
  socket_ = make_socket(found->ai_family);
  probe_when_silent(socket_);
  if (::connect(socket_.get(), found->ai_addr, found->ai_addrlen) != 0 && errno != EINPROGRESS) {
    break_off(errno);
  }
}

Fate Lifeline::fate(std::chrono::milliseconds patience) {
  if (!socket_) return fate_;
  was_connected_ = was_connected_ || is_connected(socket_);
  pollfd news{socket_.get(), POLLIN, 0};
  if (::poll(&news, 1, static_cast<int>(patience.count())) <= 0) return fate_;
  char goodbye = 0;
  const auto count = ::recv(socket_.get(), &goodbye, 1, 0);
  if (count == 1) {
    fate_ = Fate::leaving;
  } else if (count == 0 || errno != EAGAIN) {
    break_off(count == 0 ? ECONNRESET : errno);
  }
  return fate_;
}

void Lifeline::break_off(int error) {
  if (was_connected_ || error == ECONNREFUSED || error == ECONNRESET) fate_ = Fate::dead;
  socket_.close();
}

}  // namespace bugle::transport
