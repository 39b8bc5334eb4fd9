#pragma once

#include <fcntl.h>

#include <cerrno>

#include "ess/folder/room.hpp"
#include "runtime/os/descriptor.hpp"

// A rank is present while it holds the lock on a file, which even kill -9 releases.
namespace bugle::ess::folder {

enum class Presence { locked, unlocked, removed };

// Nothing, with errno set, if the file cannot be opened or is another's. Where the file system has
// no locks, the file stays unlocked.
inline os::Descriptor hold(const Path& file, int flags) {
  os::Descriptor held(::open(file.c_str(), O_RDWR | O_CREAT | O_CLOEXEC | flags, 0600));
  struct flock whole {
    .l_type = F_WRLCK
  };
  if (held && ::fcntl(held.get(), F_OFD_SETLK, &whole) != 0 && errno == EAGAIN) held.close();
  return held;
}

inline Presence presence_of(const Path& file) {
  const os::Descriptor opened(::open(file.c_str(), O_RDONLY | O_CLOEXEC));
  if (!opened && errno == ENOENT) return Presence::removed;
  struct flock whole {
    .l_type = F_WRLCK
  };
  const bool is_held = ::fcntl(opened.get(), F_OFD_GETLK, &whole) == 0 && whole.l_type != F_UNLCK;
  return is_held ? Presence::locked : Presence::unlocked;
}

}  // namespace bugle::ess::folder
