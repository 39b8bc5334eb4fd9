#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <string>

#include "runtime/job/environment.hpp"
#include "runtime/mca/settings.hpp"
#include "transport/directory.hpp"
#include "transport/lifelines.hpp"

namespace bugle::transport {

// Whether the other ranks are still there. Destroying it looks like death to them.
class Peers {
 public:
  // Puts what the others need to watch this rank. The caller fences.
  Peers(const Directory& directory, const mca::Settings& settings, const Environment& environment);
  ~Peers();

  // Why nothing more will come from `peer`, which may be any_source; or nothing, while there is
  // hope.
  std::optional<std::string> absence(int peer, std::chrono::milliseconds patience = {});
  // The same, but a peer that is leaving still takes messages.
  std::optional<std::string> death(Rank peer);

  // From the first call on, this rank is leaving, and takes it for no absence that others are too.
  void say_goodbye();

 private:
  Fate fate_of(Rank peer, std::chrono::milliseconds patience);
  std::optional<std::string> absence_of_all();
  std::string obituary(Rank peer) const;
  bool is_local(Rank peer) const;
  void remove_leftovers() const;

  const Directory& directory_;
  std::optional<Beacon> beacon_;
  std::mutex mutex_;  // a second thread asks while the first is stuck in a network library
  std::map<Rank, Lifeline> lifelines_;
  bool is_leaving_ = false;
  bool saw_death_ = false;
};

}  // namespace bugle::transport
