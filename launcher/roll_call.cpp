#include "launcher/roll_call.hpp"

#include <algorithm>
#include <utility>

#include "runtime/os/host_name.hpp"
#include "runtime/text/words.hpp"

namespace bugle::launcher {

std::vector<wire::Member> members_of(const ras::Allocation& allocation) {
  std::vector<wire::Member> members;
  members.reserve(allocation.hosts.size());
  for (const auto& host : allocation.hosts) members.push_back({host, true});
  for (const auto& app : allocation.apps) {
    for (const auto& share : app.shares) {
      auto& member = members[share.host];
      member.slots = std::max(member.slots, share.slots);
      member.max_slots = std::max(member.max_slots, share.max_slots);
      member.is_listed = share.listed;
    }
  }
  return members;
}

RollCall::RollCall(const ras::Allocation& allocation) {
  auto members = members_of(allocation);
  auto here = allocation.this_host ? members[*allocation.this_host] : wire::Member{};
  here.host = {os::host_name(), ""};
  enrol(std::move(here));
  for (HostIndex host = 0; host < members.size(); ++host) {
    if (host != allocation.this_host) enrol(std::move(members[host]));
  }
}

RollCall::RollCall(wire::Welcome welcome) {
  for (auto& member : welcome.members) enrol(std::move(member));
  for (auto& hello : welcome.hellos) record(std::move(hello));
}

wire::Welcome RollCall::welcome() const {
  wire::Welcome welcome{members_, {}};
  std::set<std::string> told;
  for (const auto& [daemon, hello] : hellos_) {
    auto& copy = welcome.hellos.emplace_back(hello);
    if (told.insert(hello.topology_digest).second) copy.topology = topology_of(daemon);
  }
  return welcome;
}

std::vector<Host> RollCall::daemon_hosts() const {
  std::vector<Host> hosts(members_.size());
  std::ranges::transform(members_, hosts.begin(), &wire::Member::host);
  return hosts;
}

std::vector<std::string> RollCall::daemon_names() const {
  std::vector<std::string> names;
  names.reserve(members_.size());
  for (const auto& member : members_) names.push_back(member.host.name);
  return names;
}

std::optional<DaemonId> RollCall::find(const Host& host) const {
  std::optional<DaemonId> found;
  const auto [first, last] = by_name_.equal_range(text::lower_case(host.name));
  for (auto entry = first; entry != last; ++entry) {
    const DaemonId daemon = entry->second;
    if (daemon == root_daemon || is_dead(daemon)) continue;
    if (members_[daemon].host.user == host.user) return daemon;
    if (host.user.empty()) found = daemon;
  }
  return found;
}

DaemonId RollCall::enrol(wire::Member member) {
  const auto daemon = static_cast<DaemonId>(members_.size());
  by_name_.emplace(text::lower_case(member.host.name), daemon);
  members_.push_back(std::move(member));
  return daemon;
}

void RollCall::bury(DaemonId daemon) {
  dead_.insert(daemon);
  members_.at(daemon).is_usable = false;
}

void RollCall::record(wire::Hello hello) {
  if (auto topology = std::exchange(hello.topology, std::nullopt)) {
    topologies_.try_emplace(hello.topology_digest, std::move(*topology));
  }
  const auto daemon = hello.daemon;
  const auto& addresses = hellos_.emplace(daemon, std::move(hello)).first->second.contact.addresses;
  for (const auto& address : addresses) {
    const auto first = first_with_address_.emplace(address, daemon).first->second;
    // Two daemons with all the same addresses are on one host.
    if (hellos_.at(first).contact.addresses != addresses) shared_addresses_.insert(address);
  }
}

std::vector<std::string> RollCall::missing() const {
  std::vector<std::string> names;
  for (DaemonId daemon = 0; daemon < members_.size(); ++daemon) {
    if (!has_heard(daemon) && !is_dead(daemon)) names.push_back(name_of(daemon));
  }
  return names;
}

const wire::Hello& RollCall::hello_of(DaemonId daemon) const {
  return hellos_.at(has_heard(daemon) ? daemon : root_daemon);
}

const Topology& RollCall::topology_of(DaemonId daemon) const {
  return topologies_.at(hello_of(daemon).topology_digest);
}

std::uint32_t RollCall::slots_of(DaemonId daemon) const {
  return members_.at(daemon).slots.value_or(topology_of(daemon).objects(Level::core).size());
}

wire::Roster RollCall::roster() const {
  wire::Roster roster;
  for (const auto& [daemon, hello] : hellos_) roster.contacts.push_back(hello.contact);
  return roster;
}

}  // namespace bugle::launcher
