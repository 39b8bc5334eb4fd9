#include "launcher/direct/step.hpp"

#include <algorithm>
#include <map>
#include <set>

namespace bugle::direct {
namespace {

// Tasks that all have the same CPUs are not bound to any of them.
Layout layout_of(std::vector<Seat> seats) {
  std::set<std::uint32_t> cpus;
  for (const auto& seat : seats) cpus.insert(seat.cpus.begin(), seat.cpus.end());
  if (std::equal(seats.begin() + 1, seats.end(), seats.begin())) seats.assign(seats.size(), {});
  const bool oversubscribed = seats.size() > cpus.size();
  return {std::move(seats), oversubscribed};
}

}  // namespace

Step step_of(const std::vector<TaskFacts>& tasks) {
  Step step{{.component = "slurm", .this_host = 0}, {}};
  auto& placement = step.placement;
  std::map<std::string, HostIndex> indexes;
  std::vector<std::vector<Seat>> seats;
  for (const auto& task : tasks) {
    const auto [entry, is_new] = indexes.try_emplace(task.host, indexes.size());
    if (is_new) {
      step.allocation.hosts.push_back({task.host, ""});
      seats.emplace_back();
    }
    seats[entry->second].push_back({task.cpus, {}});
    placement.host_of_rank.push_back(entry->second);
    step.runs_one_program = step.runs_one_program && task.program == tasks.front().program;
  }
  for (auto& host : seats) {
    auto layout = layout_of(std::move(host));
    const auto known = std::find(placement.layouts.begin(), placement.layouts.end(), layout);
    placement.layout_of_host.push_back(known - placement.layouts.begin());
    if (known == placement.layouts.end()) placement.layouts.push_back(std::move(layout));
  }
  placement.universe_size = tasks.size();
  placement.app_sizes = {placement.universe_size};
  return step;
}

}  // namespace bugle::direct
