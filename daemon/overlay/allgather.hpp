#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "daemon/overlay/participants.hpp"
#include "daemon/overlay/router.hpp"

namespace bugle::overlay {

// Gives every participant the bytes of all, joined in no particular order. They climb the routed
// tree and the result descends it. A gather names its own participants, so a daemon with no
// ranks, or with no news of the job yet, can do its part.
class Allgather {
 public:
  using Done = std::function<void(std::string all)>;

  explicit Allgather(Router& router) : router_(router) {}

  // `name` is the same on every participant, and is used once.
  void contribute(const std::string& name, const Participants& participants,
                  const std::string& bytes, Done done);

  // Gives up the rounds whose names start so.
  void forget(std::string_view prefix);

  void on_gather(DaemonId child, const wire::Gather& gather);
  void on_gathered(wire::Gathered gathered);

 private:
  struct Round {
    std::size_t arrived = 0;
    std::string bytes;
    std::vector<DaemonId> children;
    Done done;
  };

  void add(const std::string& name, const Participants& participants, const std::string& bytes);
  std::size_t expected_from(const Participants& participants);

  Router& router_;
  std::map<std::string, Round> rounds_;
  Participants counted_;  // a job's fences nearly always have the same participants
  std::size_t expected_ = 0;
};

}  // namespace bugle::overlay
