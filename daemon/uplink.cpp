#include "daemon/uplink.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>

#include "daemon/overlay/tcp.hpp"

namespace bugle {
namespace {

constexpr std::chrono::seconds call_patience{30};
constexpr std::chrono::seconds silence_limit{120};

}  // namespace

void Uplink::use_standard_streams() {
  overlay::Link::Ends ends{os::duplicate(STDIN_FILENO), os::duplicate(STDOUT_FILENO)};
  const auto null = os::open_null();
  ::dup2(null.get(), STDIN_FILENO);
  ::dup2(null.get(), STDOUT_FILENO);
  add(std::move(ends), std::nullopt);
}

void Uplink::call(const wire::Contact& starter) {
  called_ = starter;
  // A starter with no address that this host lacks is on this host.
  const auto own = overlay::own_addresses();
  std::erase_if(called_.addresses, [&](const std::string& address) {
    return std::find(own.begin(), own.end(), address) != own.end();
  });
  if (called_.addresses.empty()) called_.addresses = {"127.0.0.1"};
  for (const auto& address : called_.addresses) {
    auto socket = overlay::connect_to(address, called_.port);
    if (!socket) continue;
    overlay::watch_for_silence(socket, silence_limit);
    add({std::move(socket), {}}, root_daemon);
    ++calls_left_;
  }
  if (calls_left_ == 0) give_up();
  deadline_.start(call_patience, [this] { give_up(); });
}

void Uplink::add(overlay::Link::Ends ends, std::optional<DaemonId> called) {
  auto& link = links_.emplace_back();
  link.emplace(loop_, std::move(ends), wire::SecureStream(key_, self_, 0), called,
               overlay::Link::Events{
                   [this, &link](DaemonId starter) { on_ready(*link, starter); }, events_.frame,
                   [this, &link](const std::string& fault) { on_closed(*link, fault); }});
}

void Uplink::on_ready(overlay::Link& link, DaemonId starter) {
  deadline_.cancel();
  chosen_ = &link;
  for (auto& other : links_) {
    if (&*other != chosen_) other->close();
  }
  events_.ready(starter);
}

void Uplink::on_closed(const overlay::Link& link, const std::string& fault) {
  if (&link == chosen_ || calls_left_ == 0) return events_.closed(fault);
  if (--calls_left_ == 0) give_up();
}

void Uplink::give_up() const {
  throw runtime_failure("cannot reach the launcher on port {} of {}; is a firewall in the way?",
                        called_.port, fmt::join(called_.addresses, " or "));
}

}  // namespace bugle
