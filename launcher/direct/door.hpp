#pragma once

#include <chrono>
#include <string>

#include "daemon/ranks/keeper.hpp"
#include "runtime/job/ids.hpp"

namespace bugle::direct {

// A nameless local socket, where the task that becomes a host's daemon awaits the host's tasks.
// Both sides check that the other is the same user.
class Door {
 public:
  Door();

  const std::string& address() const { return address_; }

  ranks::Tasks admit(std::uint32_t count, std::chrono::seconds patience);
  void close() { socket_.close(); }

 private:
  os::Descriptor socket_;
  std::string address_;
};

// The task's end of its conversation with the daemon.
os::Descriptor knock(const std::string& address, Rank rank, std::uint32_t local_rank, int pmi_fd);

}  // namespace bugle::direct
