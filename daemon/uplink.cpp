#include "daemon/uplink.hpp"

#include <fmt/format.h>
#include <unistd.h>

namespace bugle {
namespace {

constexpr std::chrono::seconds call_patience{30};

}  // namespace

void Uplink::use_standard_streams() {
  overlay::Link::Ends ends{os::duplicate(STDIN_FILENO), os::duplicate(STDOUT_FILENO)};
  const auto null = os::open_null();
  ::dup2(null.get(), STDIN_FILENO);
  ::dup2(null.get(), STDOUT_FILENO);
  link_ = std::make_unique<overlay::Link>(
      loop_, std::move(ends), wire::SecureStream(key_, self_, 0), std::nullopt, events_);
}

void Uplink::call(const wire::Contact& root, overlay::Purpose purpose) {
  const auto give_up = [this, root] {
    events_.closed(fmt::format(
        "cannot reach the launcher on port {} of {}; is a firewall in the way?", root.port,
        root.addresses.empty() ? "this host" : fmt::to_string(fmt::join(root.addresses, " or "))));
  };
  deadline_.start_on_own_time(call_patience, give_up);
  switchboard_.call(root, {root_daemon, purpose}, [this, give_up](auto link) {
    deadline_.cancel();
    if (!link) return give_up();
    link_ = std::move(link);
    link_->hand_over(events_.frame, events_.closed);
    events_.ready();
  });
}

}  // namespace bugle
