#include "daemon/overlay/router.hpp"

#include <cstring>
#include <limits>

#include "runtime/bytes.hpp"
#include "runtime/error.hpp"
#include "runtime/wire/codec.hpp"

namespace bugle::overlay {
namespace {

constexpr DaemonId everyone = std::numeric_limits<DaemonId>::max();

std::shared_ptr<const std::string> body_of(const wire::Message& message) {
  return std::make_shared<const std::string>(wire::encode(message));
}

std::optional<wire::Reports> as_reports(DaemonId source, const wire::Message& message) {
  return std::visit(
      [&]<class Kind>(const Kind& news) -> std::optional<wire::Reports> {
        if constexpr (requires { news.job, wire::Routine(news); }) {
          return wire::Reports{news.job, {{source, news}}};
        }
        return std::nullopt;
      },
      message);
}

}  // namespace

Router::Router(routed::Routing routing, BootTree boot_tree, Network& network, Deliver deliver)
    : routing_(std::move(routing)),
      boot_tree_(std::move(boot_tree)),
      network_(network),
      deliver_(std::move(deliver)) {}

void Router::send(DaemonId destination, wire::Message message) {
  if (destination == self()) return deliver_(self(), std::move(message));
  if (auto reports = as_reports(self(), message)) return deliver_(self(), std::move(*reports));
  forward(self(), destination, body_of(message));
}

void Router::broadcast(wire::Message message) {
  const auto& daemons = routing_.membership();
  const auto body = daemons.count + daemons.late > 1 ? body_of(message) : nullptr;
  deliver_(self(), std::move(message));
  forward(self(), everyone, body);
}

void Router::tell(std::span<const DaemonId> neighbours, const wire::Message& message) {
  if (neighbours.empty()) return;
  const auto body = body_of(message);
  for (const auto neighbour : neighbours) hop(neighbour, self(), neighbour, body);
}

void Router::tell_on_boot_link(DaemonId neighbour, const wire::Message& message) {
  const Head head{self(), neighbour, 0, self(), neighbour};
  network_.transmit_on_boot_link(neighbour, bytes_of(head), wire::encode(message));
}

wire::Message Router::message_of(std::string_view frame) {
  return wire::decode(frame.substr(sizeof(Head)));
}

void Router::forward(DaemonId source, DaemonId destination, const Body& body) {
  if (destination != everyone) {
    return hop(routing_.next_hop(self(), destination), source, destination, body);
  }
  for (const auto child : routing_.children(self())) hop(child, source, everyone, body);
}

void Router::hop(DaemonId to, DaemonId source, DaemonId destination, const Body& body) {
  auto& neighbour = neighbours_[to];
  neighbour.awaiting_link.push_back({{self(), to, ++neighbour.sent, source, destination}, body});
  if (neighbour.sent == 1) network_.dial(to);
  flush(to);
}

void Router::flush(DaemonId to) {
  auto& neighbour = neighbours_[to];
  const bool linked = network_.linked(to);
  if (!linked && !neighbour.tunnelled) return;
  for (const auto& [head, body] : std::exchange(neighbour.awaiting_link, {})) {
    if (linked) {
      network_.transmit(to, bytes_of(head), *body);
    } else {
      network_.transmit_on_boot_link(boot_tree_.next_hop(to), bytes_of(head), *body);
    }
  }
}

void Router::on_linked(DaemonId neighbour) { flush(neighbour); }

void Router::on_unreachable(DaemonId neighbour) {
  neighbours_[neighbour].tunnelled = true;
  flush(neighbour);
}

void Router::on_frame(std::string_view frame) {
  Head head{};
  if (frame.size() < sizeof head) throw runtime_failure("a frame has no header");
  std::memcpy(&head, frame.data(), sizeof head);
  if (head.hop_to != self()) {
    return network_.transmit_on_boot_link(boot_tree_.next_hop(head.hop_to), frame, {});
  }
  if (head.number == 0) return deliver_(head.source, message_of(frame));

  auto& neighbour = neighbours_[head.hop_from];
  if (head.number == neighbour.received + 1 && head.destination == self() &&
      neighbour.early.empty()) {
    ++neighbour.received;
    return deliver_(head.source, message_of(frame));  // with no copy
  }
  neighbour.early.emplace(
      head.number, Packet{head, std::make_shared<const std::string>(frame.substr(sizeof head))});
  while (auto next = neighbour.early.extract(neighbour.received + 1)) {
    ++neighbour.received;
    accept(next.mapped());
  }
}

// A broadcast is delivered before it is passed on: it may hold the children's addresses.
void Router::accept(const Packet& packet) {
  const DaemonId destination = packet.head.destination;
  if (destination == self() || destination == everyone) {
    deliver_(packet.head.source, wire::decode(*packet.body));
  }
  if (destination != self()) forward(packet.head.source, destination, packet.body);
}

}  // namespace bugle::overlay
