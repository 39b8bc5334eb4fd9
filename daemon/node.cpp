#include "daemon/node.hpp"

#include "runtime/overloaded.hpp"
#include "runtime/text/words.hpp"

namespace bugle {
namespace {

// A link usually breaks because a daemon died, and then that daemon's starter knows more.
constexpr std::chrono::milliseconds wait_for_better_news{700};

// The two ends in SSH_CONNECTION: the client's, then the server's.
std::optional<std::pair<os::TcpEnd, os::TcpEnd>> ends_of_login(const std::string& login) {
  const auto words = text::split(login, " ");
  if (words.size() != 4) return std::nullopt;
  const auto end_at = [&](std::size_t at) {
    return os::TcpEnd{words[at],
                      static_cast<std::uint16_t>(text::parse_count(words[at + 1]).value_or(0))};
  };
  return {{end_at(0), end_at(2)}};
}

}  // namespace

Node::Node(os::Loop& loop, const os::Origin& origin, Setup setup, wire::Boot boot, Events events)
    : loop_(loop),
      origin_(origin),
      setup_(std::move(setup)),
      boot_(std::move(boot)),
      events_(std::move(events)),
      starter_(boot_.hosts.size() > 1 && !setup_.port
                   ? plm::choose(boot_.settings, origin.environment).module
                   : nullptr),
      switchboard_(loop, setup_.key, setup_.self),
      router_({boot_.settings, {.count = boot_.daemon_count}},
              {setup_.self, setup_.starter, static_cast<std::uint32_t>(boot_.hosts.size() - 1),
               boot_.is_standing ? max_hosts : plm::fan_out(starter_.get(), boot_.settings)},
              mesh_, std::bind_front(&Node::receive, this)),
      mesh_(loop, switchboard_, router_, 2 * overlay::silence_limit(boot_.settings),
            std::bind_front(&Node::on_link_broken, this)),
      allgather_(router_),
      merger_(
          router_,
          [this](auto delay) { merger_alarm_.start(delay, [this] { merger_.on_alarm(); }); },
          events_.launcher),
      merger_alarm_(loop),
      pulses_(loop, boot_.settings, events_.launcher ? std::nullopt : std::optional(setup_.starter),
              pulse_events()),
      branches_({loop, origin, router_, mesh_, switchboard_, boot_, setup_.key,
                 [this](wire::Message news) {
                   // A loss takes its turn behind what that daemon itself has said.
                   const auto take =
                       std::holds_alternative<wire::Lost>(news) ? &Node::receive : &Node::dispatch;
                   (this->*take)(router_.self(), std::move(news));
                 }}) {}

overlay::Pulses::Events Node::pulse_events() {
  return {[this](DaemonId neighbour) { router_.tell_on_boot_link(neighbour, wire::Heartbeat{}); },
          [this](const std::vector<DaemonId>& daemons, std::chrono::seconds silence) {
            tell_launcher(
                wire::Note{0,
                           fmt::format("no answer from {} for {} s; waiting for up to {} s in all",
                                       names_of(daemons), silence.count(),
                                       overlay::silence_limit(boot_.settings).count()),
                           daemons});
          },
          [this](const std::vector<DaemonId>& daemons) {
            tell_launcher(wire::Note{0, "in touch again with " + names_of(daemons), daemons});
          },
          [this](DaemonId neighbour, const std::string& reason) {
            if (!events_.launcher && neighbour == setup_.starter) {
              // Agents behind the same cut would never end, and the wait for them is long.
              for (const auto branch : router_.boot_tree().branches()) {
                branches_.abandon(branch.first, "its starter is cut off");
              }
              throw runtime_failure("it is cut off from the daemon that started it");
            }
            branches_.abandon(neighbour, reason);
          }};
}

std::string Node::names_of(const std::vector<DaemonId>& daemons) const {
  std::vector<std::string> names;
  names.reserve(daemons.size());
  for (const auto daemon : daemons) names.push_back(boot_.hosts.at(daemon - setup_.self).name);
  return text::list_some(names);
}

void Node::start(overlay::Link* uplink, const std::filesystem::path& folder) {
  folder_ = folder;
  if (uplink != nullptr) mesh_.add_boot_link(setup_.starter, *uplink);
  if (setup_.port) {
    listen(std::move(*setup_.port));
  } else if (boot_.daemon_count > 1 || uplink != nullptr) {
    listen(overlay::open_port());
  } else if (boot_.is_standing) {
    listen(overlay::open_port(overlay::Reach::this_host));
  }
  branches_.start(starter_.get(), router_.boot_tree().branches(), folder_);
  if (uplink != nullptr) link_to_starter(*uplink);
}

void Node::listen(overlay::Port port) {
  switchboard_.listen(std::move(port), std::bind_front(&Node::on_caller, this));
}

void Node::link_to_starter(overlay::Link& uplink) {
  mesh_.learn(setup_.starter, boot_.starter);
  switchboard_.call(boot_.starter, {setup_.starter, overlay::Purpose::pulse}, [this](auto link) {
    if (link) pulses_.watch(std::move(link));
  });
  const auto login = value_of(origin_.environment, "SSH_CONNECTION");
  if (const auto ends = ends_of_login(login); ends && !uplink.is_socket()) {
    pulses_.watch(setup_.starter, ends->second, ends->first);
    router_.tell_on_boot_link(setup_.starter, wire::Heartbeat{login});
  }
}

void Node::enlist(const std::vector<Host>& hosts) {
  if (!starter_) starter_ = plm::choose(boot_.settings, origin_.environment).module;
  if (!switchboard_.is_listening()) listen(overlay::open_port());
  const wire::DaemonRange daemons{static_cast<DaemonId>(boot_.hosts.size()),
                                  static_cast<std::uint32_t>(hosts.size())};
  boot_.hosts.insert(boot_.hosts.end(), hosts.begin(), hosts.end());
  router_.routing().admit(daemons.count);
  start_singly(daemons);
}

void Node::start_singly(wire::DaemonRange daemons) {
  std::vector<wire::DaemonRange> branches;
  for (auto daemon = daemons.first; daemon < daemons.first + daemons.count; ++daemon) {
    router_.boot_tree().reroute(daemon, daemon);
    branches.push_back({daemon, 1});
  }
  branches_.start(starter_.get(), branches, folder_);
}

// Many sites let only the head log in to the other hosts.
void Node::on_unstarted(wire::DaemonRange daemons) {
  if (events_.launcher) return start_singly(daemons);
  for (auto daemon = daemons.first; daemon < daemons.first + daemons.count; ++daemon) {
    router_.boot_tree().reroute(daemon, setup_.starter);
  }
  tell_launcher(wire::Unstarted{daemons});
}

void Node::drop(DaemonId daemon) {
  router_.routing().bury(daemon);
  branches_.drop(daemon);
  pulses_.forget(daemon);
  mesh_.hang_up(daemon);
}

void Node::dismiss() {
  is_dismissed_ = true;
  broken_links_.clear();
  merger_alarm_.cancel();
  pulses_.stop();
  mesh_.hang_up();
  branches_.dismiss();
}

void Node::tell_launcher(wire::Message message) {
  if (events_.launcher) return events_.launcher(router_.self(), std::move(message));
  router_.tell_on_boot_link(setup_.starter, message);
}

void Node::on_caller(std::unique_ptr<overlay::Link> link) {
  if (link->purpose() == overlay::Purpose::pulse) return pulses_.watch(std::move(link));
  if (link->purpose() == overlay::Purpose::client) {
    return events_.client ? events_.client(std::move(link))
                          : overlay::Link::discard(std::move(link));
  }
  branches_.on_call(*link);
  mesh_.add_link(std::move(link));
}

void Node::on_link_broken(DaemonId neighbour) {
  if (branches_.on_call_ended(neighbour)) return;
  auto& wait = broken_links_.try_emplace(neighbour, loop_).first->second;
  wait.start(wait_for_better_news, [this, neighbour] {
    tell_launcher(wire::Lost{neighbour, "its link to " + boot_.hosts.front().name + " broke"});
  });
}

// The router is in the middle of its work, so all waits its turn but the addresses that it needs.
void Node::receive(DaemonId source, wire::Message message) {
  if (const auto* roster = std::get_if<wire::Roster>(&message)) {
    for (DaemonId daemon = 0; daemon < roster->contacts.size(); ++daemon) {
      mesh_.learn(daemon, roster->contacts[daemon]);
    }
    return;
  }
  loop_.post([this, source, message = std::move(message)]() mutable {
    if (!is_dismissed_) dispatch(source, std::move(message));
  });
}

void Node::dispatch(DaemonId source, wire::Message message) {
  if (const auto* note = std::get_if<wire::Note>(&message); note != nullptr && note->job == 0) {
    return tell_launcher(std::move(message));
  }
  std::visit(
      Overloaded{[&](wire::Reports& reports) { on_reports(std::move(reports)); },
                 [&](wire::Heartbeat& heartbeat) { on_heartbeat(source, heartbeat); },
                 [&](wire::Unstarted& news) { on_unstarted(news.daemons); },
                 [&](wire::Gather& gather) { allgather_.on_gather(source, gather); },
                 [&](wire::Gathered& gathered) { allgather_.on_gathered(std::move(gathered)); },
                 [&](wire::Lost&) { tell_launcher(std::move(message)); },
                 [&](wire::DaemonSignalled&) { tell_launcher(std::move(message)); },
                 [&](auto&) { events_.about_jobs(source, std::move(message)); }},
      message);
}

void Node::on_reports(wire::Reports reports) {
  for (const auto& [source, news] : reports.reports) {
    if (std::holds_alternative<wire::Hello>(news)) branches_.on_hello(source);
  }
  merger_.add(std::move(reports));
}

void Node::on_heartbeat(DaemonId source, const wire::Heartbeat& heartbeat) {
  if (const auto ends = ends_of_login(heartbeat.login)) {
    pulses_.watch(source, ends->first, ends->second);
  }
}

}  // namespace bugle
