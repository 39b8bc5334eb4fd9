#pragma once

#include <functional>
#include <map>
#include <memory>
#include <set>

#include "daemon/overlay/router.hpp"
#include "daemon/overlay/switchboard.hpp"

namespace bugle::overlay {

// One daemon's links: those of the boot tree, and TCP links that open when first needed.
class Mesh : public Network {
 public:
  using Broken = std::function<void(DaemonId neighbour)>;

  // An idle link breaks if the host at its other end does not answer for `idle_limit`.
  Mesh(os::Loop& loop, Switchboard& switchboard, Router& router, std::chrono::seconds idle_limit,
       Broken on_broken);

  void add_boot_link(DaemonId neighbour, Link& link) { boot_links_[neighbour] = &link; }
  void add_link(std::unique_ptr<Link> link);
  void learn(DaemonId daemon, const wire::Contact& contact);

  // Whatever is sent to it from now on is dropped.
  void hang_up(DaemonId neighbour);
  void hang_up();

  void dial(DaemonId neighbour) override;
  bool linked(DaemonId neighbour) const override;
  void transmit(DaemonId neighbour, std::string_view head, std::string_view body) override;
  void transmit_on_boot_link(DaemonId neighbour, std::string_view head,
                             std::string_view body) override;

 private:
  os::Loop& loop_;
  Switchboard& switchboard_;
  Router& router_;
  std::chrono::seconds idle_limit_;
  Broken on_broken_;
  std::map<DaemonId, wire::Contact> contacts_;
  std::set<DaemonId> awaiting_contact_;
  std::map<DaemonId, os::Timer> patience_;
  std::multimap<DaemonId, std::unique_ptr<Link>> tcp_links_;  // two, if both ends called at once
  std::map<DaemonId, Link*> boot_links_;
};

}  // namespace bugle::overlay
