#pragma once

#include <filesystem>

#include "runtime/job/environment.hpp"
#include "runtime/mca/settings.hpp"

namespace bugle::ranks {

// A daemon's private folders, fresh from mkdtemp. They are all that Bugle ever removes.
struct Session {
  std::filesystem::path folder;
  std::filesystem::path shared_memory;  // under /dev/shm; empty where that cannot be written

  static Session create(const mca::Settings& settings, const Environment& environment);
  void remove() const;
};

}  // namespace bugle::ranks
