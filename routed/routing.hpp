#pragma once

#include <cstdint>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "runtime/job/ids.hpp"
#include "runtime/mca/settings.hpp"

namespace bugle::routed {

struct Membership {
  std::uint32_t count = 1;
  std::set<DaemonId> dead;  // never the root
  std::uint32_t late = 0;  // after the `count` that the shape is made for; only the root keeps this
};

class Shape;

// The overlay's routes among the living, from daemon numbers alone.
class Routing {
 public:
  // Selects the routed component. Every daemon gets the same from the same arguments.
  Routing(const mca::Settings& settings, Membership membership);

  const std::string& component() const { return component_; }
  const Membership& membership() const { return membership_; }

  // Daemons that come late are leaves of the root, so that no route that is in use changes.
  void admit(std::uint32_t daemons) { membership_.late += daemons; }
  void bury(DaemonId daemon) { membership_.dead.insert(daemon); }

  // `from` and `to` differ. Towards the root this is always parent(from). A parent and its child
  // are one hop apart. The answer is a living daemon, or `to` itself.
  DaemonId next_hop(DaemonId from, DaemonId to) const;

  // The tree, rooted at daemon 0, that broadcasts descend and gathers climb. A parent is the
  // nearest living ancestor, and the root is its own. Children are living, and in ascending order.
  DaemonId parent(DaemonId daemon) const;
  std::vector<DaemonId> children(DaemonId daemon) const;

 private:
  bool is_late(DaemonId daemon) const { return daemon >= membership_.count; }
  bool is_dead(DaemonId daemon) const { return membership_.dead.contains(daemon); }

  Membership membership_;
  std::string component_;
  std::shared_ptr<const Shape> shape_;
};

}  // namespace bugle::routed
