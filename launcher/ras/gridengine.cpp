#include "launcher/ras/scheduler.hpp"
#include "runtime/text/words.hpp"

namespace bugle::ras {
namespace {

// "HOST SLOTS QUEUE PROCESSORS". A host has a line for each of its queues.
void parse_line(std::string_view line, Mentions& mentions) {
  const auto words = text::split(line, text::white_space);
  if (words.size() < 2) throw bad_input("expected a host and its slots, as in \"aa 4 all.q\"");
  mentions.push_back(granted_host(words[0], words[1]));
}

mca::Offer<Allocator> open(const mca::Settings&, const Context& context) {
  return Scheduler::offer(context, "PE_HOSTFILE",
                          [](const std::string& path) { return read_hosts(path, parse_line); });
}

const mca::Component component{framework, "gridengine", 65,
                               "The hosts of a Grid Engine parallel environment.", open};

}  // namespace
}  // namespace bugle::ras
