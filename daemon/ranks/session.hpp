#pragma once

#include <sys/types.h>

#include <filesystem>

#include "runtime/job/environment.hpp"
#include "runtime/mca/settings.hpp"
#include "runtime/os/descriptor.hpp"

namespace bugle::ranks {

// A job's private folders, under random names. Bugle removes only them, and what is claimed.
struct Session {
  std::filesystem::path folder;
  std::filesystem::path shared_memory;  // under /dev/shm; empty where that cannot be written

  // The names come first, so that the keeper knows them before there is anything to leave behind.
  static Session plan(const mca::Settings& settings, const Environment& environment);
  os::Descriptor create();

  // As does the result of create(), it shows that somebody will remove the session.
  os::Descriptor hold() const;

  std::filesystem::path make_folder(const std::string& name) const;

  // Files in /dev/shm that are named after this job are this session's too. The claim is kept on
  // disk, where the keeper finds it.
  void claim_shared_memory(const std::string& job) const;

  // So are those that libpsm2 and libfabric make for this process.
  void claim_process(pid_t pid) const;

  void remove() const;
};

// This user's that nobody holds: daemon and keeper were killed together, as a scheduler does.
void remove_abandoned_sessions();

}  // namespace bugle::ranks
