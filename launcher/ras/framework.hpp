#pragma once

#include "launcher/ras/mentions.hpp"
#include "runtime/job/environment.hpp"
#include "runtime/mca/framework.hpp"

namespace bugle::ras {

struct Context {
  const Environment* environment = nullptr;  // null where there is no job to ask for
  bool hosts_named = false;                  // by any program's host list or host file
};

class Allocator {
 public:
  virtual ~Allocator() = default;

  // The hosts that the job may use. A program's host files narrow them, and its host lists narrow
  // those. None means any that the user names.
  virtual Mentions grant() const = 0;
};

inline constexpr mca::Framework<Allocator, Context> framework{
    "ras", "Finds the hosts that a job may use."};

}  // namespace bugle::ras
