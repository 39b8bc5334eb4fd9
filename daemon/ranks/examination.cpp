#include "daemon/ranks/examination.hpp"

#include <set>

#include "daemon/pmi/pmix_sockets.hpp"

namespace bugle::ranks {
namespace {

// For each rank: its own process and those below it.
std::map<Rank, std::vector<os::Process>> sort_by_rank(const std::map<Rank, pid_t>& running,
                                                      const std::vector<os::Process>& processes) {
  std::map<pid_t, Rank> rank_of;
  for (const auto& [rank, pid] : running) rank_of[pid] = rank;
  std::map<Rank, std::vector<os::Process>> sorted;
  for (const auto& process : processes) {
    auto owner = rank_of.find(process.pid);
    if (owner == rank_of.end()) owner = rank_of.find(process.parent);
    if (owner != rank_of.end()) sorted[rank_of[process.pid] = owner->second].push_back(process);
  }
  return sorted;
}

}  // namespace

Examination examine(JobId job, const std::map<Rank, pid_t>& running,
                    const std::vector<os::Process>& processes, const pmi::WireUp& wire_up) {
  const auto pmix_clients = pmi::clients_waiting();
  Examination found{{job}, {}};
  for (const auto& [rank, own] : sort_by_rank(running, processes)) {
    bool is_waiting = wire_up.is_in_pmi_fence(rank);
    const auto* busiest = &own.front();
    for (const auto& process : own) {
      if (process.cpu_ticks >= busiest->cpu_ticks) busiest = &process;
      for (const auto socket : os::sockets_of(process.pid)) {
        const auto client = pmix_clients.find(socket);
        is_waiting = is_waiting || (client != pmix_clients.end() && client->second);
      }
    }
    found.at_work[rank] = busiest->pid;
    auto& state = found.state;
    const bool has_joined = wire_up.stage_of(rank) != pmi::WireUp::Stage::outside;
    (!has_joined ? state.outside : is_waiting ? state.in_fence : state.at_work).push_back(rank);
  }
  return found;
}

}  // namespace bugle::ranks
