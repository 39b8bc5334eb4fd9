#include "launcher/ras/scheduler.hpp"

namespace bugle::ras {
namespace {

mca::Offer<Allocator> open(const mca::Settings&, const Context& context) {
  return Scheduler::offer(context, "PBS_NODEFILE", read_slot_file);
}

const mca::Component component{framework, "pbs", 75, "The hosts of a PBS or Torque job.", open};

}  // namespace
}  // namespace bugle::ras
