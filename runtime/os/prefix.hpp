#pragma once

#include <filesystem>

namespace bugle::os {

// The folder that holds this program's bin/, and etc/.
inline std::filesystem::path own_prefix() {
  return std::filesystem::read_symlink("/proc/self/exe").parent_path().parent_path();
}

}  // namespace bugle::os
