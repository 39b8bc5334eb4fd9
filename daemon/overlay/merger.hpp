#pragma once

#include <array>
#include <chrono>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>

#include "daemon/overlay/participants.hpp"
#include "daemon/overlay/router.hpp"

namespace bugle::overlay {

// Merges the reports that every host makes, so that a daemon's messages follow the number of its
// children and not the size of the job. Hellos climb the boot tree, and the rest the routed tree.
//
// A report waits for those of its kind from all the hosts below, so the last one is never delayed.
// A straggler holds the others back for a moment only. Failures do not come this way at all.
class Merger {
 public:
  // At each daemon on the way. A job that is being ended has deadlines, which name the silent.
  static constexpr std::chrono::milliseconds usual_hold{500};
  static constexpr std::chrono::milliseconds hurried_hold{20};

  // Answered by on_alarm(). It replaces any earlier one.
  using SetAlarm = std::function<void(std::chrono::milliseconds)>;

  // Only daemon 0 has a `launcher`, which gets each report by itself, at once.
  Merger(Router& router, SetAlarm set_alarm, Router::Deliver launcher);

  // The reports of a job that is not expected, or is over, go on at once.
  void expect(JobId job, const Participants& participants);
  void hurry(JobId job);

  void add(wire::Reports reports);
  void on_alarm();

 private:
  struct Batch {
    std::uint32_t hosts = 0;                                                // here and below
    std::array<std::uint32_t, std::variant_size_v<wire::Routine>> heard{};  // by kind
    std::vector<wire::Report> held;
    std::chrono::milliseconds hold = usual_hold;
    bool is_over = false;
  };

  bool hold(Batch& batch, wire::Report report);
  void release(JobId job, Batch& batch);
  void pass_up(wire::Reports reports);
  void update_alarm();

  Router& router_;
  SetAlarm set_alarm_;
  Router::Deliver launcher_;
  std::map<JobId, Batch> batches_;
  std::optional<std::chrono::milliseconds> alarm_;
  std::set<std::string> topologies_passed_up_;
};

}  // namespace bugle::overlay
