#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "launcher/ras/mentions.hpp"
#include "runtime/job/environment.hpp"
#include "runtime/job/host.hpp"
#include "runtime/job/ids.hpp"
#include "runtime/mca/settings.hpp"

namespace bugle::ras {

// The hosts that the command line gives one program.
struct HostSources {
  std::vector<std::string> lists;  // "a:2,b,node[01-04]"
  std::vector<std::string> files;
  bool is_its_own = false;  // typed for this program, so its lists' slots add to earlier programs'

  bool empty() const { return lists.empty() && files.empty(); }
};

// One program's use of one host.
struct Share {
  HostIndex host = 0;
  std::optional<std::uint32_t> slots;      // stated by the user or a scheduler: a limit
  std::optional<std::uint32_t> max_slots;  // a limit even with --oversubscribe
  // Named bare in a list: one rank where no count is given, and any slots are only a limit.
  bool listed = false;
};

// Mentions of one host, with no other's between them.
struct Run {
  HostIndex host = 0;
  std::uint32_t slots = 0;
};

struct AppHosts {
  std::vector<Share> shares;        // each host once, in order of first mention
  std::vector<HostIndex> sequence;  // one for each mention, as --map-by seq reads them
  std::vector<Run> runs;
};

// In a scheduler's CPUs, which may be cores or hardware threads.
struct TaskCpus {
  std::uint32_t per_task = 1;
  std::uint32_t per_host = 1;  // on the host with the most
};

struct Allocation {
  std::string component;
  std::vector<Host> hosts;
  std::vector<AppHosts> apps;
  std::optional<HostIndex> this_host;                           // it carries this host's own name
  std::map<std::string, HostIndex, std::less<>> index_by_name;  // every spelling, in lower case
  std::optional<TaskCpus> task_cpus;
};

enum class Resolve : bool { no, yes };

// Reads and checks every program's hosts. A host name stands for this host if it is its name or,
// with Resolve::yes, resolves to one of its addresses. A launcher that a scheduler has confined to
// a part of this host's CPUs gets no `this_host`: it has to reach this host like any other.
// The hosts of daemons that are `running` already take the place of a component's.
Allocation allocate(const std::vector<HostSources>& apps, const mca::Settings& settings,
                    const Environment& environment, Resolve resolve,
                    std::optional<Mentions> running = std::nullopt);

}  // namespace bugle::ras
