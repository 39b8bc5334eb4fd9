#pragma once

#include <string>

namespace bugle {

// Both are checked when read: neither can be taken for an option or for shell text.
struct Host {
  std::string name;  // or an address, IPv6 without brackets
  std::string user;  // empty for ssh's default
};

}  // namespace bugle
