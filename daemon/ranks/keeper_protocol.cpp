#include "daemon/ranks/keeper_protocol.hpp"

#include <sys/socket.h>

#include <cerrno>
#include <cstring>

#include "runtime/wire/archive.hpp"

namespace bugle::ranks {
namespace {

using Numbers = std::array<int, std::tuple_size_v<RankDescriptors>>;

// What precedes the command, with the descriptors attached to it.
struct Envelope {
  Envelope() {
    header.msg_iov = &data;
    header.msg_iovlen = 1;
    header.msg_control = control.data();
    header.msg_controllen = control.size();
  }
  Envelope(const Envelope&) = delete;
  Envelope& operator=(const Envelope&) = delete;

  std::array<std::size_t, 2> size_and_kind{};
  iovec data{&size_and_kind, sizeof size_and_kind};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(Numbers))> control{};
  msghdr header{};
};

}  // namespace

// It may block, but not for long: the keeper never waits for the daemon.
void send_order(int socket, const Order& order) {
  const auto bytes = wire::to_bytes(order.command);
  Envelope envelope;
  envelope.size_and_kind = {bytes.size(), static_cast<std::size_t>(order.kind)};
  Numbers numbers{};
  for (std::size_t i = 0; i < numbers.size(); ++i) numbers[i] = order.descriptors[i].get();
  auto* attachment = CMSG_FIRSTHDR(&envelope.header);
  *attachment = {CMSG_LEN(sizeof numbers), SOL_SOCKET, SCM_RIGHTS};
  std::memcpy(CMSG_DATA(attachment), numbers.data(), sizeof numbers);

  while (::sendmsg(socket, &envelope.header, 0) < 0) {
    if (errno != EINTR) throw os::system_failure("reach the keeper");
  }
  if (!os::write_all(socket, bytes)) throw os::system_failure("reach the keeper");
}

std::optional<Order> receive_order(int socket) {
  Envelope envelope;
  if (::recvmsg(socket, &envelope.header, MSG_CMSG_CLOEXEC | MSG_WAITALL) <= 0) return std::nullopt;
  const auto* attachment = CMSG_FIRSTHDR(&envelope.header);
  Numbers numbers{};
  if (attachment == nullptr || attachment->cmsg_len != CMSG_LEN(sizeof numbers))
    return std::nullopt;
  std::memcpy(numbers.data(), CMSG_DATA(attachment), sizeof numbers);

  const auto [size, kind] = envelope.size_and_kind;
  Order order{.kind = static_cast<Order::Kind>(kind)};
  for (std::size_t i = 0; i < numbers.size(); ++i)
    order.descriptors[i] = os::Descriptor(numbers[i]);
  std::string bytes(size, '\0');
  if (!os::read_exactly(socket, bytes)) return std::nullopt;
  order.command = wire::from_bytes<os::Command>(bytes);
  return order;
}

}  // namespace bugle::ranks
