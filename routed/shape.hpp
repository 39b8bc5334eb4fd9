#pragma once

#include <cstdint>
#include <vector>

#include "runtime/job/ids.hpp"
#include "runtime/mca/framework.hpp"

namespace bugle::routed {

// What a routed component provides: an overlay in which every daemon is alive.
class Shape {
 public:
  explicit Shape(std::uint32_t count) : count_(count) {}
  virtual ~Shape() = default;

  // Never asked of the root. A parent's number is lower than its child's.
  virtual DaemonId parent(DaemonId daemon) const = 0;
  virtual std::vector<DaemonId> children(DaemonId daemon) const = 0;

  // `from` and `to` differ, and `to` is not the root. By default, routes follow the tree.
  virtual DaemonId next_hop(DaemonId from, DaemonId to) const;

 protected:
  std::uint32_t count() const { return count_; }

  // Those of the `length` numbers from `first` on that are daemons, other than the root.
  std::vector<DaemonId> daemons_among(std::uint64_t first, std::uint64_t length) const;

 private:
  std::uint32_t count_;
};

struct Context {
  std::uint32_t count = 1;
};

inline const mca::Framework<Shape, Context> framework{
    "routed", "The shape of the overlay that carries messages between daemons."};

}  // namespace bugle::routed
