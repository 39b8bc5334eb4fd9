#include "launcher/ras/framework.hpp"

namespace bugle::ras {
namespace {

class Local : public Allocator {
 public:
  Mentions grant() const override { return {{.host = {"localhost"}}}; }
};

mca::Offer<Allocator> open(const mca::Settings&, const Context&) {
  return std::make_unique<Local>();
}

const mca::Component component{framework, "local", 10, "This host alone.", open};

}  // namespace
}  // namespace bugle::ras
