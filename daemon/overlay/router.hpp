#pragma once

#include <boost/endian/arithmetic.hpp>
#include <functional>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "daemon/overlay/boot_tree.hpp"
#include "routed/routing.hpp"
#include "runtime/wire/messages.hpp"

namespace bugle::overlay {

// What a router needs of the links.
class Network {
 public:
  virtual ~Network() = default;
  // Answered, later, by Router::on_linked or Router::on_unreachable.
  virtual void dial(DaemonId neighbour) = 0;
  virtual bool linked(DaemonId neighbour) const = 0;
  virtual void transmit(DaemonId neighbour, std::string_view head, std::string_view body) = 0;
  virtual void transmit_on_boot_link(DaemonId neighbour, std::string_view head,
                                     std::string_view body) = 0;
};

// Carries messages along the routed overlay, with no I/O of its own. A hop between neighbours
// with no link of their own is tunnelled through the boot tree. Hops are numbered, so that
// messages keep their order when a hop changes from one way to another.
class Router {
 public:
  using Deliver = std::function<void(DaemonId source, wire::Message)>;

  Router(routed::Routing routing, BootTree boot_tree, Network& network, Deliver deliver);

  DaemonId self() const { return boot_tree_.self(); }
  const routed::Routing& routing() const { return routing_; }
  routed::Routing& routing() { return routing_; }
  const BootTree& boot_tree() const { return boot_tree_; }
  BootTree& boot_tree() { return boot_tree_; }

  // A job's wire::Routine is handed back as wire::Reports, for this daemon's Merger to send.
  void send(DaemonId destination, wire::Message message);
  void broadcast(wire::Message message);  // from the root to every daemon, itself included
  void tell(std::span<const DaemonId> neighbours, const wire::Message& message);

  // To the other end of a boot link, which works before the overlay does and after it has failed.
  void tell_on_boot_link(DaemonId neighbour, const wire::Message& message);

  void on_frame(std::string_view frame);
  void on_linked(DaemonId neighbour);
  void on_unreachable(DaemonId neighbour);

  // Of a frame that came by tell_on_boot_link, for a daemon that has no router yet.
  static wire::Message message_of(std::string_view frame);

 private:
  using Word = boost::endian::little_uint32_t;
  using Body = std::shared_ptr<const std::string>;

  struct Head {
    Word hop_from;
    Word hop_to;
    boost::endian::little_uint64_t number;  // within the hop, from 1; 0 if unordered
    Word source;
    Word destination;
  };

  struct Packet {
    Head head;
    Body body;
  };

  struct Neighbour {
    std::uint64_t sent = 0;
    std::uint64_t received = 0;
    bool tunnelled = false;
    std::vector<Packet> awaiting_link;
    std::map<std::uint64_t, Packet> early;
  };

  void hop(DaemonId to, DaemonId source, DaemonId destination, const Body& body);
  void flush(DaemonId to);
  void forward(DaemonId source, DaemonId destination, const Body& body);
  void accept(const Packet& packet);

  routed::Routing routing_;
  BootTree boot_tree_;
  Network& network_;
  Deliver deliver_;
  std::map<DaemonId, Neighbour> neighbours_;
};

}  // namespace bugle::overlay
