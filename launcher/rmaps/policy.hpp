#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "launcher/rmaps/cpu_list.hpp"
#include "launcher/rmaps/directives.hpp"
#include "launcher/rmaps/rank_list.hpp"
#include "runtime/job/topology.hpp"
#include "runtime/mca/settings.hpp"

namespace bugle::rmaps {

// Which hosts get how many ranks, and on which of their objects.
struct Mapping {
  enum class By : std::uint8_t {
    slot,
    node,
    object,
    cpu_list,  // --cpu-set alone
    ppr,
    per_host,  // -N
    blocks,    // Hydra's way
    seq,
    rankfile,
  };
  By by = By::slot;
  bool given = false;
  std::optional<Level> object;  // what ranks go round within a host; empty: the whole host
  std::uint32_t count = 0;      // ranks on each object or host, or in each block
  bool span = false;
  bool no_local = false;
  std::optional<bool> oversubscribe;
  bool wrap_around = false;
  std::string file;
};

// The order in which the mapped ranks are numbered.
struct Ranking {
  enum class By : std::uint8_t {
    mapping,  // as the component lists them
    slot,     // host after host
    node,     // one from each host in turn
    fill,     // host after host, object after object
    cycle,    // host after host, one from each object in turn
    span,     // one from each object of each host in turn
  };
  By by = By::slot;
  std::optional<Level> object;  // empty: the mapping's
};

struct Binding {
  enum class To : std::uint8_t { nothing, shares, object, list };
  To to = To::shares;
  Level object = Level::core;
  bool given = false;  // one that is only implied gives way on a host with too few CPUs
  bool overload_allowed = false;
  bool if_supported = false;

  bool limits_ranks() const { return to == To::object && given && !overload_allowed; }
};

// The CPUs that ranks may use, and how they are counted.
struct Cpus {
  Level unit = Level::core;  // or hwthread
  Level slot = Level::core;  // what a host has one slot for, where nobody states any
  std::optional<std::uint32_t> per_rank;
  CpuList allowed;       // empty: all
  bool ordered = false;  // each rank takes the next of `allowed`
};

struct Policy {
  Mapping mapping;
  Ranking ranking;
  Binding binding;
  Cpus cpus;
  std::uint32_t gpus_per_rank = 0;
  RankList rank_list;
  std::vector<std::string> hosts_named;  // by rank_list, each once: the hosts where none are given
};

// Checks the options, fills in what they leave open, and reads the file that they name.
Policy read_policy(const Directives& directives, const mca::Settings& settings);

}  // namespace bugle::rmaps
