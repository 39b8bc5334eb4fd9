#pragma once

#include <filesystem>
#include <string>

#include "runtime/job/environment.hpp"
#include "runtime/job/heritage.hpp"

namespace bugle::os {

// How this process was started, before Bugle changed anything for its own needs.
struct Origin {
  Environment environment;
  Heritage heritage;
  std::filesystem::path prefix;  // holds bin/ and etc/
};

// The first call of main: notes the origin, and makes the process safe to build on.
Origin begin_process();

// Raises the soft limit to the hard one: a daemon holds four descriptors a rank.
void allow_many_descriptors();

// Unguessable, as lower-case hexadecimal.
std::string random_hex(std::size_t bytes);

}  // namespace bugle::os
