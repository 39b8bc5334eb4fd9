#include "daemon/overlay/switchboard.hpp"

#include <unistd.h>

#include <algorithm>

namespace bugle::overlay {
namespace {

using namespace std::chrono_literals;

constexpr auto time_to_prove = 2s;
constexpr auto redial_delay = 100ms;
constexpr int max_dials = 300;

// Strangers must not use up the descriptors that the ranks need.
std::size_t max_callers() { return std::min(512L, ::sysconf(_SC_OPEN_MAX) / 8); }

// An address that both hosts have, such as docker0's, leads back here. If all do, it is this host.
std::vector<std::string> worth_trying(std::vector<std::string> addresses) {
  for (const auto& own : own_addresses()) std::erase(addresses, own);
  if (addresses.empty()) return {"127.0.0.1"};
  return addresses;
}

}  // namespace

void Switchboard::listen(Port port, Opened on_caller) {
  on_caller_ = std::move(on_caller);
  listener_.emplace(loop_, std::move(port),
                    [this](os::Descriptor socket) { answer(std::move(socket)); });
}

void Switchboard::close() {
  listener_.reset();
  callers_.clear();
  calls_.clear();
}

void Switchboard::answer(os::Descriptor socket) {
  const auto caller = callers_.insert(callers_.end(), {{}, std::chrono::steady_clock::now()});
  caller->link = std::make_unique<Link>(
      loop_, Link::Ends{std::move(socket), {}}, wire::SecureStream(key_, self_, 0), std::nullopt,
      Link::Events{[this, caller] { on_caller_(take(caller)); },
                   {},
                   [this, caller](const std::string&) { Link::discard(take(caller)); }});
  if (callers_.size() > max_callers()) turn_one_away();
}

// One that has lately greeted may be a daemon that already counts on the link. One that has not,
// which the newest never has, can safely call again.
void Switchboard::turn_one_away() {
  const auto overdue = std::chrono::steady_clock::now() - time_to_prove;
  Link::discard(take(std::ranges::find_if(callers_, [&](const Caller& caller) {
    return caller.since < overdue || !caller.link->peer();
  })));
}

std::unique_ptr<Link> Switchboard::take(Callers::iterator caller) {
  auto link = std::move(caller->link);
  callers_.erase(caller);
  return link;
}

void Switchboard::call(const wire::Contact& contact, Link::Call whom, Opened on_answer) {
  dial(calls_.insert(calls_.end(), {{worth_trying(contact.addresses), contact.port},
                                    whom,
                                    std::move(on_answer),
                                    os::Timer(loop_)}));
}

void Switchboard::dial(Calls::iterator call) {
  ++call->dials;
  for (const auto& address : call->contact.addresses) {
    auto socket = connect_to(address, call->contact.port);
    if (!socket) continue;
    const auto attempt = call->attempts.emplace(call->attempts.end());
    const auto on_closed = [this, call, attempt](const std::string& fault) {
      call->was_turned_away |= fault.empty() && (*attempt)->peer() == call->whom.peer;
      Link::discard(std::move(*attempt));
      call->attempts.erase(attempt);
      if (call->attempts.empty()) on_attempt_failed(call);
    };
    *attempt = std::make_unique<Link>(
        loop_, Link::Ends{std::move(socket), {}}, wire::SecureStream(key_, self_, 0), call->whom,
        Link::Events{
            [this, call, attempt] { conclude(call, std::move(*attempt)); }, {}, on_closed});
  }
  if (call->attempts.empty()) call->redial.start(0ms, [this, call] { conclude(call, nullptr); });
}

void Switchboard::on_attempt_failed(Calls::iterator call) {
  if (!std::exchange(call->was_turned_away, false) || call->dials == max_dials) {
    return conclude(call, nullptr);
  }
  call->redial.start(redial_delay, [this, call] { dial(call); });
}

void Switchboard::conclude(Calls::iterator call, std::unique_ptr<Link> link) {
  const auto on_answer = std::move(call->on_answer);
  calls_.erase(call);
  on_answer(std::move(link));
}

}  // namespace bugle::overlay
