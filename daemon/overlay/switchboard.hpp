#pragma once

#include <chrono>
#include <list>
#include <memory>
#include <optional>

#include "daemon/overlay/link.hpp"
#include "daemon/overlay/tcp.hpp"

namespace bugle::overlay {

// Opens TCP links, and hands over those whose other end has proved that it has the key.
class Switchboard {
 public:
  using Opened = std::function<void(std::unique_ptr<Link>)>;

  Switchboard(os::Loop& loop, const wire::Key& key, DaemonId self)
      : loop_(loop), key_(key), self_(self) {}

  void listen(Port port, Opened on_caller);
  bool is_listening() const { return listener_.has_value(); }
  wire::Contact contact() const { return listener_ ? listener_->contact() : wire::Contact{}; }

  // Tries all of the addresses at once, and keeps the first that answers. The link is null if all
  // have failed; a firewall may leave them waiting for minutes.
  void call(const wire::Contact& contact, Link::Call whom, Opened on_answer);

  void close();

 private:
  struct Caller {
    std::unique_ptr<Link> link;
    std::chrono::steady_clock::time_point since;
  };
  using Callers = std::list<Caller>;

  struct Call {
    wire::Contact contact;
    Link::Call whom;
    Opened on_answer;
    os::Timer redial;
    std::list<std::unique_ptr<Link>> attempts = {};
    bool was_turned_away = false;
    int dials = 0;
  };
  using Calls = std::list<Call>;

  void answer(os::Descriptor socket);
  void turn_one_away();
  std::unique_ptr<Link> take(Callers::iterator caller);
  void dial(Calls::iterator call);
  void on_attempt_failed(Calls::iterator call);
  void conclude(Calls::iterator call, std::unique_ptr<Link> link);

  os::Loop& loop_;
  wire::Key key_;
  DaemonId self_;
  std::optional<Listener> listener_;
  Opened on_caller_;
  Callers callers_;
  Calls calls_;
};

}  // namespace bugle::overlay
