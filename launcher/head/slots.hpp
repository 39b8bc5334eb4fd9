#pragma once

#include <cstdint>
#include <list>
#include <map>
#include <optional>
#include <set>
#include <vector>

#include "runtime/wire/messages.hpp"

namespace bugle::head {

using ClientId = std::uint64_t;

// Which job has which slot, and who waits for some. It does no I/O.
//
// Requests are served in order of arrival. One that has to wait holds back later ones only on the
// hosts that it could use, so a large job is never starved and an idle host is never wasted on it.
class Slots {
 public:
  struct Decision {
    ClientId client;
    wire::SlotsGranted answer;
    std::string command;
  };
  using Decisions = std::vector<Decision>;

  void add_host(DaemonId daemon, std::uint32_t slots);
  Decisions remove_host(DaemonId daemon);

  Decisions request(ClientId client, wire::SlotsWanted wanted);
  Decisions release(JobId job);
  Decisions withdraw(ClientId client);

  std::uint32_t busy(DaemonId daemon) const;
  std::vector<std::string> waiting_commands() const;

 private:
  struct Host {
    std::vector<bool> taken;
    std::uint32_t free = 0;
  };

  struct Request {
    ClientId client;
    wire::SlotsWanted wanted;
  };

  Decisions serve_queue();
  Decision grant(const Request& request,
                 const std::vector<std::pair<DaemonId, std::uint32_t>>& counts);

  std::map<DaemonId, Host> hosts_;
  std::list<Request> queue_;
  std::map<JobId, std::vector<wire::Grant>> granted_;
  JobId last_job_ = 0;
};

}  // namespace bugle::head
