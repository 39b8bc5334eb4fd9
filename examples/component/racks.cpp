// A routed component from outside Bugle, for a site whose hosts are listed rack by rack: only the
// first daemon of each rack talks to the launcher.

#include "routed/shape.hpp"
#include "runtime/mca/parameter.hpp"

namespace {

using namespace bugle;

const mca::Parameter<std::uint32_t> rack_size{"routed_racks_size", 16, "Hosts in a rack.",
                                              mca::Range{1, 4096}};

class Racks : public routed::Shape {
 public:
  Racks(std::uint32_t daemons, std::uint32_t size) : Shape(daemons), size_(size) {}

  DaemonId parent(DaemonId daemon) const override {
    return is_head(daemon) ? root_daemon : daemon - (daemon - 1) % size_;
  }

  std::vector<DaemonId> children(DaemonId daemon) const override {
    if (daemon != root_daemon) return daemons_among(daemon + 1, is_head(daemon) ? size_ - 1 : 0);
    std::vector<DaemonId> heads;
    for (DaemonId head = 1; head < count(); head += size_) heads.push_back(head);
    return heads;
  }

 private:
  bool is_head(DaemonId daemon) const { return (daemon - 1) % size_ == 0; }

  std::uint32_t size_;
};

mca::Offer<routed::Shape> open(const mca::Settings& settings, const routed::Context& context) {
  return std::make_unique<Racks>(context.count, rack_size(settings));
}

const mca::Component component{routed::framework, "racks", 5,
                               "A tree with one branch for each rack.", &open};

}  // namespace
