// Every daemon may link to every other, and all are children of the root.

#include "routed/shape.hpp"

namespace bugle::routed {
namespace {

class Direct : public Shape {
 public:
  using Shape::Shape;

  DaemonId parent(DaemonId) const override { return root_daemon; }

  std::vector<DaemonId> children(DaemonId daemon) const override {
    return daemons_among(root_daemon, daemon == root_daemon ? count() : 0);
  }

  DaemonId next_hop(DaemonId, DaemonId to) const override { return to; }
};

mca::Offer<Shape> open(const mca::Settings&, const Context& context) {
  return std::make_unique<Direct>(context.count);
}

const mca::Component component{framework, "direct", 0,
                               "One hop between any two daemons, at the price of a link for each.",
                               &open};

}  // namespace
}  // namespace bugle::routed
