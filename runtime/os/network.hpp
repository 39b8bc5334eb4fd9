#pragma once

#include <sys/socket.h>
#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

// What the kernel knows of this host's interfaces and TCP sockets.
namespace bugle::os {

struct Interface {
  std::string name;
  std::string address;       // without an IPv6 zone
  bool is_routable = false;  // up, and neither loopback nor link-local
};

// One entry for each address.
std::vector<Interface> interfaces();

struct TcpEnd {
  std::string address;
  std::uint16_t port = 0;
};

// Nothing unless it is IPv4 or IPv6.
std::optional<TcpEnd> end_of(const sockaddr* socket);

struct TcpSocket {
  uid_t owner = 0;
  ino_t inode = 0;             // 0 once it is closed
  bool is_unanswered = false;  // it has had to send its last data again
};

// A connected socket of any process on this host.
std::optional<TcpSocket> find_tcp_socket(const TcpEnd& local, const TcpEnd& remote);

// Of a connection within this host.
std::optional<TcpSocket> other_end_of(int socket);

}  // namespace bugle::os
