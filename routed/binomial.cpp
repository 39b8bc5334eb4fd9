// A tree in which a daemon's parent is its number without the highest set bit.

#include <bit>

#include "routed/shape.hpp"

namespace bugle::routed {
namespace {

class Binomial : public Shape {
 public:
  using Shape::Shape;

  DaemonId parent(DaemonId daemon) const override { return daemon - std::bit_floor(daemon); }

  std::vector<DaemonId> children(DaemonId daemon) const override {
    std::vector<DaemonId> found;
    for (auto bit = std::uint64_t{1} << std::bit_width(daemon); daemon + bit < count(); bit *= 2) {
      found.push_back(static_cast<DaemonId>(daemon + bit));
    }
    return found;
  }
};

mca::Offer<Shape> open(const mca::Settings&, const Context& context) {
  return std::make_unique<Binomial>(context.count);
}

const mca::Component component{framework, "binomial", 30,
                               "A binomial tree: at most log2 N links a daemon.", &open};

}  // namespace
}  // namespace bugle::routed
