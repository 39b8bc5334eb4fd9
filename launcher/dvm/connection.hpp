#pragma once

#include <optional>
#include <string>

#include "daemon/uplink.hpp"
#include "launcher/daemons.hpp"
#include "launcher/dvm/contact_file.hpp"

namespace bugle::dvm {

// A frame between standing daemons and a client is a message, after the number of the daemon that
// it comes from or goes to.
void send_addressed(overlay::Link& link, DaemonId daemon, const wire::Message& message);
void read_addressed(std::string_view frame, const launcher::OnMessage& on_message);

// Both ends judge the other's host as daemons do, by what its kernel answers to probes.
constexpr std::chrono::seconds probe_interval{1};
bool has_fallen_silent(const overlay::Link& link, std::chrono::seconds limit);

// A client's link to standing daemons. Its first message is a Welcome, and its end an Error.
class Connection : public launcher::Daemons {
 public:
  Connection(os::Loop& loop, const std::string& path, launcher::OnMessage on_message)
      : Connection(loop, path, read_access(path), std::move(on_message)) {}

  const launcher::RollCall& roll_call() const override { return roll_call_.value(); }
  void send(DaemonId to, wire::Message message) override;
  void enlist(const std::vector<wire::Member>& members) override;
  void shut_down() override;

 private:
  Connection(os::Loop& loop, std::string path, const Access& access,
             launcher::OnMessage on_message);
  void on_message(DaemonId source, wire::Message message);
  void on_linked();
  void listen_for_silence();
  void on_closed() const;

  std::string path_;
  launcher::OnMessage on_message_;
  std::chrono::seconds silence_limit_;
  os::Timer next_look_;
  Uplink uplink_;
  std::optional<launcher::RollCall> roll_call_;
  bool is_linked_ = false;
  bool is_shut_down_ = false;
};

}  // namespace bugle::dvm
