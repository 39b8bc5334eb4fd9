// The generalised de Bruijn graph of degree d on N daemons: u links to (u * d + r) mod N, for each
// r below d. Whatever N is, a route has at most ceil(log_d N) hops and a daemon at most 2d links.

#include "routed/shape.hpp"
#include "runtime/mca/parameter.hpp"

namespace bugle::routed {
namespace {

const mca::Parameter<std::uint32_t> chosen_degree{
    "routed_debruijn_degree", 0,
    "Links out of each daemon. Below 2, it follows the count of daemons: 2 below 8, 4 below 128, "
    "8 below 4096, then 16.",
    mca::Range{0, 4096}};

// A fence costs a daemon a copy for each child, so the degree rises only to keep routes short.
std::uint32_t degree_for(const mca::Settings& settings, std::uint32_t count) {
  if (const auto degree = chosen_degree(settings); degree >= 2) return degree;
  if (count < 8) return 2;
  if (count < 128) return 4;
  return count < 4096 ? 8 : 16;
}

class DeBruijn : public Shape {
 public:
  DeBruijn(std::uint32_t count, std::uint32_t degree) : Shape(count), degree_(degree) {}

  // The tree is made of the graph's links that do not wrap around, so it needs none of its own.
  DaemonId parent(DaemonId daemon) const override { return daemon / degree_; }

  std::vector<DaemonId> children(DaemonId daemon) const override {
    return daemons_among(std::uint64_t{daemon} * degree_, degree_);
  }

  // k hops reach the d^k daemons from (from * d^k) mod N on. In the first such run that holds `to`,
  // its offset, written in base d, spells the links of a shortest route.
  DaemonId next_hop(DaemonId from, DaemonId to) const override {
    std::uint64_t per_link = 1;
    for (DaemonId start = follow(from, 0);; start = follow(start, 0), per_link *= degree_) {
      const std::uint32_t offset = to >= start ? to - start : count() - (start - to);
      if (offset < per_link * degree_) return follow(from, offset / per_link);
    }
  }

 private:
  DaemonId follow(std::uint64_t daemon, std::uint64_t link) const {
    return static_cast<DaemonId>((daemon * degree_ + link) % count());
  }

  std::uint32_t degree_;
};

mca::Offer<Shape> open(const mca::Settings& settings, const Context& context) {
  return std::make_unique<DeBruijn>(context.count, degree_for(settings, context.count));
}

const mca::Component component{
    framework, "debruijn", 70,
    "A de Bruijn graph: few hops and few links, with no daemon that most routes cross.", &open};

}  // namespace
}  // namespace bugle::routed
