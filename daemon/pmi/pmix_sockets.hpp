#pragma once

#include <sys/types.h>

#include <map>

namespace bugle::pmi {

// For the inode of each PMIx client's own socket: whether it has asked something since the
// server's last answer. The library reports a fence only once the whole host has reached it.
std::map<ino_t, bool> clients_waiting();

}  // namespace bugle::pmi
