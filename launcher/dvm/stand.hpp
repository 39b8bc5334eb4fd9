#pragma once

#include <map>
#include <memory>
#include <optional>

#include "launcher/dvm/contact_file.hpp"
#include "launcher/head/head.hpp"

namespace bugle::dvm {

// The process that bugle-dvm start leaves running: the head of standing daemons, and its clients.
class Stand {
 public:
  // `verdict` is a pipe to the command that waits. It gets a status byte, and then any message.
  // The daemons stop when `end`, if there is one, becomes readable.
  Stand(const os::Origin& origin, const ContactFile& file, os::Descriptor verdict,
        os::Descriptor end);

  // Exits the process, once nothing of the daemons is left.
  [[noreturn]] void run(const ras::Allocation& allocation, mca::Settings settings);

 private:
  struct Client {
    std::unique_ptr<overlay::Link> link;
    bool awaits_end = false;
  };

  void on_news(DaemonId source, const wire::Message& message);
  void on_lost(const wire::Lost& lost);
  std::string objection_to(const overlay::Link& link) const;
  void on_client(std::unique_ptr<overlay::Link> link);
  void on_request(head::ClientId id, DaemonId to, wire::Message message);
  void on_client_gone(head::ClientId id);
  void drop_silent_clients();
  void tell_clients(const wire::Message& message);
  void stop();
  void end_if_all_have_left();

  const os::Origin& origin_;
  const ContactFile& file_;
  os::Descriptor verdict_;  // open until the daemons are ready
  wire::Key key_ = wire::random_key();
  std::chrono::seconds silence_limit_{};
  os::Loop loop_;
  os::Signals signals_;
  std::optional<head::Head> head_;
  std::map<head::ClientId, Client> clients_;
  os::Timer next_look_;
  os::Timer stopping_;
  os::Watch end_;
};

}  // namespace bugle::dvm
