#pragma once

#include <functional>
#include <list>
#include <map>
#include <optional>
#include <set>

#include "daemon/overlay/link.hpp"
#include "daemon/overlay/router.hpp"
#include "daemon/overlay/tcp.hpp"
#include "runtime/mca/settings.hpp"

namespace bugle::overlay {

// One daemon's links: those of the boot tree, and TCP links that open when first needed.
class Mesh : public Network {
 public:
  using Broken = std::function<void(DaemonId neighbour)>;

  Mesh(os::Loop& loop, const wire::Key& key, const mca::Settings& settings, Router& router,
       Broken on_broken);

  // Only a job on several hosts opens a port.
  void listen(Port port);
  wire::Contact contact() const { return listener_ ? listener_->contact() : wire::Contact{}; }

  void add_boot_link(DaemonId neighbour, Link& link) { boot_links_[neighbour] = &link; }
  // For daemons that have no stream from their starter: the first call of each is its boot link.
  struct BootCalls {
    std::function<void(DaemonId, Link&)> ready;
    std::function<void(DaemonId)> closed;
  };
  void expect_boot_calls(BootCalls events) { boot_calls_ = std::move(events); }
  void hang_up();

  void learn(DaemonId daemon, const wire::Contact& contact);

  void dial(DaemonId neighbour) override;
  bool linked(DaemonId neighbour) const override;
  void transmit(DaemonId neighbour, std::string_view head, std::string_view body) override;
  void transmit_on_boot_link(DaemonId neighbour, std::string_view head,
                             std::string_view body) override;

 private:
  struct Connection {
    std::optional<DaemonId> peer;  // the one called, or the caller once it is proved
    std::optional<Link> link;
  };
  using Connections = std::list<Connection>;

  void answer(os::Descriptor socket);
  void open(os::Descriptor socket, std::optional<DaemonId> called);
  void on_ready(Connections::iterator connection, DaemonId peer);
  void on_closed(Connections::iterator connection);
  void discard(Connections::iterator connection);

  os::Loop& loop_;
  wire::Key key_;
  std::chrono::seconds silence_timeout_;
  Router& router_;
  Broken on_broken_;
  BootCalls boot_calls_;
  std::optional<Listener> listener_;
  std::map<DaemonId, wire::Contact> contacts_;
  std::set<DaemonId> awaiting_contact_;
  std::map<DaemonId, os::Timer> patience_;
  Connections opening_;
  Connections open_;
  Connections discarded_;
  std::map<DaemonId, Link*> tcp_links_;
  std::map<DaemonId, Link*> boot_links_;
};

}  // namespace bugle::overlay
