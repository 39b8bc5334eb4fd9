#include "launcher/ras/scheduler.hpp"
#include "runtime/text/words.hpp"

namespace bugle::ras {
namespace {

// "aa 4 bb 2"
Mentions read_pairs(const std::string& value) {
  const auto words = text::split(value, text::white_space);
  if (words.empty() || words.size() % 2 != 0) {
    throw bad_input("expected pairs of a host and its slots, not {:?}", value.substr(0, 80));
  }
  Mentions mentions;
  for (std::size_t index = 0; index < words.size(); index += 2) {
    mentions.push_back(granted_host(words[index], words[index + 1]));
  }
  return mentions;
}

mca::Offer<Allocator> open(const mca::Settings&, const Context& context) {
  // LSF leaves the pairs out where they would be too long for a variable.
  if (!context.has("LSB_MCPU_HOSTS") && context.has("LSB_DJOB_HOSTFILE")) {
    return Scheduler::offer(context, "LSB_DJOB_HOSTFILE", read_slot_file);
  }
  return Scheduler::offer(context, "LSB_MCPU_HOSTS", read_pairs);
}

const mca::Component component{framework, "lsf", 70, "The hosts of an LSF job.", open};

}  // namespace
}  // namespace bugle::ras
