#pragma once

#include "launcher/ras/allocation.hpp"
#include "launcher/ras/mentions.hpp"
#include "runtime/job/environment.hpp"
#include "runtime/mca/framework.hpp"

namespace bugle::ras {

struct Context {
  const Environment* environment = nullptr;  // null where there is no job to ask for
  bool hosts_named = false;                  // by any program's host list or host file

  bool has(std::string_view variable) const {
    return environment != nullptr && !value_of(*environment, variable).empty();
  }
};

// What a scheduler knows beyond the hosts and their slots.
struct Terms {
  std::size_t may_be_here = max_hosts;  // only so many of the first hosts are worth a look-up
  std::string this_host;                // by the scheduler's name for it
  bool launcher_is_confined = false;    // to fewer CPUs than the job has on this host
  std::optional<TaskCpus> task_cpus;
};

class Allocator {
 public:
  virtual ~Allocator() = default;

  // The hosts that the job may use. A program's host files narrow them, and its host lists narrow
  // those. None means any that the user names.
  virtual Mentions grant() const = 0;

  virtual Terms terms() const { return {}; }
};

inline constexpr mca::Framework<Allocator, Context> framework{
    "ras", "Finds the hosts that a job may use."};

}  // namespace bugle::ras
