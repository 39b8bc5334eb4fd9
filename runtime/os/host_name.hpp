#pragma once

#include <sys/utsname.h>

#include <string>

namespace bugle::os {

// The kernel's name for this host. A starter's may be one that only it can resolve.
inline std::string host_name() {
  utsname names{};
  ::uname(&names);
  return names.nodename;
}

}  // namespace bugle::os
