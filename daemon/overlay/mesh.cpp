#include "daemon/overlay/mesh.hpp"

namespace bugle::overlay {
namespace {

// A firewall may drop a call without a word. The call goes on, and takes over if it succeeds.
constexpr std::chrono::milliseconds patience_before_tunnelling{250};

}  // namespace

Mesh::Mesh(os::Loop& loop, Switchboard& switchboard, Router& router,
           std::chrono::seconds idle_limit, Broken on_broken)
    : loop_(loop),
      switchboard_(switchboard),
      router_(router),
      idle_limit_(idle_limit),
      on_broken_(std::move(on_broken)) {}

void Mesh::learn(DaemonId daemon, const wire::Contact& contact) {
  contacts_[daemon] = contact;
  if (awaiting_contact_.erase(daemon) > 0) dial(daemon);
}

void Mesh::hang_up(DaemonId neighbour) {
  const auto [first, last] = tcp_links_.equal_range(neighbour);
  for (auto link = first; link != last; ++link) link->second->close();
}

void Mesh::hang_up() {
  switchboard_.close();
  for (auto& [neighbour, link] : tcp_links_) link->close();
}

void Mesh::dial(DaemonId neighbour) {
  if (!switchboard_.is_listening() || tcp_links_.contains(neighbour)) return;
  const auto give_up = [this, neighbour] { router_.on_unreachable(neighbour); };
  auto& patience = patience_.try_emplace(neighbour, loop_).first->second;
  const auto contact = contacts_.find(neighbour);
  if (contact == contacts_.end()) {
    awaiting_contact_.insert(neighbour);
    return patience.start({}, give_up);
  }
  patience.start(patience_before_tunnelling, give_up);
  switchboard_.call(contact->second, {neighbour}, [this, give_up](std::unique_ptr<Link> link) {
    link ? add_link(std::move(link)) : give_up();
  });
}

void Mesh::add_link(std::unique_ptr<Link> link) {
  const auto peer = *link->peer();
  break_if_unanswered(link->fd(), idle_limit_);
  link->hand_over([this](std::string_view frame) { router_.on_frame(frame); },
                  [this, peer](const std::string&) { on_broken_(peer); });
  tcp_links_.emplace(peer, std::move(link));
  patience_.erase(peer);
  router_.on_linked(peer);
}

bool Mesh::linked(DaemonId neighbour) const {
  return tcp_links_.contains(neighbour) || boot_links_.contains(neighbour);
}

void Mesh::transmit(DaemonId neighbour, std::string_view head, std::string_view body) {
  const auto link = tcp_links_.find(neighbour);
  if (link == tcp_links_.end()) return transmit_on_boot_link(neighbour, head, body);
  link->second->send(head, body);
}

void Mesh::transmit_on_boot_link(DaemonId neighbour, std::string_view head, std::string_view body) {
  const auto link = boot_links_.find(neighbour);
  if (link != boot_links_.end()) link->second->send(head, body);
}

}  // namespace bugle::overlay
