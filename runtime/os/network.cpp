#include "runtime/os/network.hpp"

#include <arpa/inet.h>
#include <ifaddrs.h>
#include <linux/inet_diag.h>
#include <linux/netlink.h>
#include <linux/sock_diag.h>
#include <net/if.h>
#include <netinet/tcp.h>

#include <array>

#include "runtime/os/descriptor.hpp"

namespace bugle::os {
namespace {

std::optional<TcpEnd> named_end(int socket, decltype(&::getsockname) get_name) {
  sockaddr_storage storage{};
  socklen_t size = sizeof storage;
  auto* address = reinterpret_cast<sockaddr*>(&storage);
  return get_name(socket, address, &size) == 0 ? end_of(address) : std::nullopt;
}

}  // namespace

std::optional<TcpEnd> end_of(const sockaddr* socket) {
  if (socket == nullptr) return std::nullopt;
  std::array<char, INET6_ADDRSTRLEN> text{};
  if (socket->sa_family == AF_INET) {
    const auto* v4 = reinterpret_cast<const sockaddr_in*>(socket);
    return {{::inet_ntop(AF_INET, &v4->sin_addr, text.data(), text.size()), ntohs(v4->sin_port)}};
  }
  if (socket->sa_family != AF_INET6) return std::nullopt;
  const auto* v6 = reinterpret_cast<const sockaddr_in6*>(socket);
  return {{::inet_ntop(AF_INET6, &v6->sin6_addr, text.data(), text.size()), ntohs(v6->sin6_port)}};
}

std::vector<Interface> interfaces() {
  ifaddrs* list = nullptr;
  if (::getifaddrs(&list) != 0) return {};
  std::vector<Interface> found;
  for (const auto* entry = list; entry != nullptr; entry = entry->ifa_next) {
    const auto end = end_of(entry->ifa_addr);
    if (!end) continue;
    const auto& address = end->address;
    const bool is_local =
        address.starts_with("127.") || address == "::1" || address.starts_with("fe80:");
    found.push_back({entry->ifa_name, address, (entry->ifa_flags & IFF_UP) != 0 && !is_local});
  }
  ::freeifaddrs(list);
  return found;
}

// As in sock_diag(7).
std::optional<TcpSocket> find_tcp_socket(const TcpEnd& local, const TcpEnd& remote) {
  struct {
    nlmsghdr head;
    inet_diag_req_v2 body;
  } request{{sizeof request, SOCK_DIAG_BY_FAMILY, NLM_F_REQUEST}, {AF_INET, IPPROTO_TCP}};
  auto& family = request.body.sdiag_family;
  if (local.address.find(':') != std::string::npos) family = AF_INET6;
  request.body.id = {htons(local.port), htons(remote.port), {}, {}, 0, {~0U, ~0U}};
  ::inet_pton(family, local.address.c_str(), request.body.id.idiag_src);
  ::inet_pton(family, remote.address.c_str(), request.body.id.idiag_dst);

  struct {
    nlmsghdr head;
    inet_diag_msg body;
  } answer{};
  const Descriptor kernel(::socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC, NETLINK_SOCK_DIAG));
  if (::send(kernel.get(), &request, sizeof request, 0) < 0 ||
      ::recv(kernel.get(), &answer, sizeof answer, MSG_DONTWAIT) < 0 ||
      answer.head.nlmsg_type != SOCK_DIAG_BY_FAMILY || answer.body.idiag_state == TCP_LISTEN) {
    return std::nullopt;
  }
  constexpr int retransmission_timer = 1;
  return TcpSocket{
      answer.body.idiag_uid, answer.body.idiag_inode,
      answer.body.idiag_timer == retransmission_timer && answer.body.idiag_retrans > 0};
}

std::optional<TcpSocket> other_end_of(int socket) {
  const auto ours = named_end(socket, &::getsockname);
  const auto theirs = named_end(socket, &::getpeername);
  return ours && theirs ? find_tcp_socket(*theirs, *ours) : std::nullopt;
}

}  // namespace bugle::os
