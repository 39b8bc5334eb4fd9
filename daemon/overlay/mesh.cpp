#include "daemon/overlay/mesh.hpp"

#include <algorithm>

#include "runtime/mca/parameter.hpp"

namespace bugle::overlay {
namespace {

const mca::Parameter<std::uint32_t> silence_timeout{
    "daemon_silence_timeout", 120,
    "Seconds after which a host that no longer answers on an idle link counts as lost.",
    mca::Range{1, 86400}};

// A firewall may drop a call without a word. The call goes on, and takes over if it succeeds.
constexpr std::chrono::milliseconds patience_before_tunnelling{250};

// Strangers who hold connections open can only push each other out.
constexpr std::size_t max_opening_links = 512;

}  // namespace

Mesh::Mesh(os::Loop& loop, const wire::Key& key, const mca::Settings& settings, Router& router,
           Broken on_broken)
    : loop_(loop),
      key_(key),
      silence_timeout_(silence_timeout(settings)),
      router_(router),
      on_broken_(std::move(on_broken)) {}

void Mesh::listen(Port port) {
  listener_.emplace(loop_, std::move(port),
                    [this](os::Descriptor socket) { answer(std::move(socket)); });
}

void Mesh::learn(DaemonId daemon, const wire::Contact& contact) {
  contacts_[daemon] = contact;
  if (awaiting_contact_.erase(daemon) > 0) dial(daemon);
}

void Mesh::hang_up() {
  listener_.reset();
  for (auto* connections : {&opening_, &open_}) {
    for (auto& connection : *connections) connection.link->close();
  }
}

void Mesh::dial(DaemonId neighbour) {
  if (!listener_ || tcp_links_.contains(neighbour)) return;
  const auto contact = contacts_.find(neighbour);
  if (contact == contacts_.end()) {
    awaiting_contact_.insert(neighbour);
  } else {
    const auto& own = listener_->contact().addresses;
    for (const auto& address : contact->second.addresses) {
      // An address that both hosts have, such as docker0's, leads back here.
      if (std::find(own.begin(), own.end(), address) != own.end()) continue;
      if (auto socket = connect_to(address, contact->second.port))
        open(std::move(socket), neighbour);
    }
  }
  const bool calling = std::any_of(opening_.begin(), opening_.end(),
                                   [&](const auto& call) { return call.peer == neighbour; });
  patience_.try_emplace(neighbour, loop_)
      .first->second.start(calling ? patience_before_tunnelling : std::chrono::milliseconds(0),
                           [this, neighbour] { router_.on_unreachable(neighbour); });
}

void Mesh::answer(os::Descriptor socket) {
  if (opening_.size() >= max_opening_links) {
    const auto oldest = std::find_if(opening_.begin(), opening_.end(),
                                     [](const auto& connection) { return !connection.peer; });
    if (oldest != opening_.end()) discard(oldest);
  }
  open(std::move(socket), std::nullopt);
}

void Mesh::open(os::Descriptor socket, std::optional<DaemonId> called) {
  watch_for_silence(socket, silence_timeout_);
  const auto connection = opening_.emplace(opening_.end());
  connection->peer = called;
  connection->link.emplace(
      loop_, Link::Ends{std::move(socket), {}}, wire::SecureStream(key_, router_.self(), 0), called,
      Link::Events{[this, connection](DaemonId peer) { on_ready(connection, peer); },
                   [this](std::string_view frame) { router_.on_frame(frame); },
                   [this, connection](const std::string&) { on_closed(connection); }});
}

void Mesh::on_ready(Connections::iterator connection, DaemonId peer) {
  connection->peer = peer;
  open_.splice(open_.end(), opening_, connection);
  for (auto next = opening_.begin(); next != opening_.end();) {
    const auto call = next++;
    if (call->peer == peer) discard(call);
  }
  tcp_links_.try_emplace(peer, &*connection->link);
  patience_.erase(peer);
  if (boot_calls_.ready && !boot_links_.contains(peer)) boot_calls_.ready(peer, *connection->link);
  router_.on_linked(peer);
}

void Mesh::on_closed(Connections::iterator connection) {
  const auto peer = connection->peer;
  if (connection->link->ready())
    return boot_calls_.closed ? boot_calls_.closed(*peer) : on_broken_(*peer);
  discard(connection);
  const auto is_calling = [&](const auto& call) { return call.peer == peer; };
  if (peer && std::none_of(opening_.begin(), opening_.end(), is_calling)) {
    router_.on_unreachable(*peer);
  }
}

// The link may be in the middle of one of its own events.
void Mesh::discard(Connections::iterator connection) {
  connection->link->close();
  discarded_.splice(discarded_.end(), opening_, connection);
  loop_.post([this] { discarded_.clear(); });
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
