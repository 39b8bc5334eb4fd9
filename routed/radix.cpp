// A tree filled level by level, in which each daemon has the same number of children.

#include "routed/shape.hpp"
#include "runtime/mca/parameter.hpp"

namespace bugle::routed {
namespace {

const mca::Parameter<std::uint32_t> chosen_fan_out{
    "routed_radix_fan_out", 16, "Children of each daemon in the radix tree.", mca::Range{2, 4096}};

class Radix : public Shape {
 public:
  Radix(std::uint32_t count, std::uint32_t fan_out) : Shape(count), fan_out_(fan_out) {}

  DaemonId parent(DaemonId daemon) const override { return (daemon - 1) / fan_out_; }

  std::vector<DaemonId> children(DaemonId daemon) const override {
    return daemons_among(std::uint64_t{daemon} * fan_out_ + 1, fan_out_);
  }

 private:
  std::uint32_t fan_out_;
};

mca::Offer<Shape> open(const mca::Settings& settings, const Context& context) {
  return std::make_unique<Radix>(context.count, chosen_fan_out(settings));
}

const mca::Component component{framework, "radix", 50, "A wide, shallow tree.", &open};

}  // namespace
}  // namespace bugle::routed
