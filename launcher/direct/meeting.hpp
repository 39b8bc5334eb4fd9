#pragma once

#include <chrono>
#include <string>
#include <vector>

#include "launcher/direct/step.hpp"
#include "runtime/mca/settings.hpp"
#include "runtime/wire/messages.hpp"
#include "runtime/wire/secure_stream.hpp"

namespace bugle::direct {

// What a task brings to the meeting. Only rank 0's key and contact count.
struct Card {
  std::string door;  // where it would await its host's tasks, should it be their daemon
  CpuSet cpus;
  std::string program;
  std::string key;
  wire::Contact contact;
};

// What a task takes away.
struct Meeting {
  Rank rank = 0;
  std::uint32_t local_rank = 0;
  std::uint32_t local_size = 0;
  std::string door;  // its daemon's

  // For local rank 0, which becomes the daemon.
  DaemonId daemon = root_daemon;
  std::string key;
  wire::Contact root;

  std::vector<TaskFacts> tasks;  // for rank 0
};

// Meets the step's other tasks through ess. That happens in a child process, since a PMIx client
// cannot go on to be a server.
Meeting meet(const Card& card, const mca::Settings& settings, std::chrono::seconds patience);

}  // namespace bugle::direct
