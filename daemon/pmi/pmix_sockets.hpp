#pragma once

#include <sys/types.h>

#include <map>
#include <string_view>

namespace bugle::pmi {

// While one exists, the next IPv4 socket to be bound becomes this listener, whose callers wait.
class PortHandover {
 public:
  explicit PortHandover(int listener);
  PortHandover(const PortHandover&) = delete;
  PortHandover& operator=(const PortHandover&) = delete;
  ~PortHandover();

  static bool is_taken();
};

// Keeps a descriptor for one client, which the server takes if it finds no other. A rank that could
// not have one so fails to start, with a message, and does not hang in MPI_Init.
class SocketReserve {
 public:
  SocketReserve();
  SocketReserve(const SocketReserve&) = delete;
  SocketReserve& operator=(const SocketReserve&) = delete;
  ~SocketReserve();
};

// Its clients here have all reached a fence of the whole job.
void note_fence_of(std::string_view job);

// Blocks until the server has heard out every client that has hung up. PMIx_Finalize waits only
// 2 s for its answer, so a client can be gone before a busy or stopped server has read its goodbye.
void await_last_words();

// For the inode of each PMIx client's own socket: whether it has asked something since the
// server's last answer. The library reports a fence only once the whole host has reached it.
std::map<ino_t, bool> clients_waiting();

}  // namespace bugle::pmi
