#pragma once

#include <string_view>

#include "runtime/mca/registry.hpp"

namespace bugle::mca {

constexpr std::string_view component_path_name = "mca_component_path";

// Registers the components and parameters of the shared objects in mca_component_path, each once.
void load_plugins(const Settings& settings);

// The same path, as it must be written to hold in any working folder.
Setting absolute_component_path(Setting path);

// A shared object brings its own copy of the registry and of the C++ runtime, and needs no symbol
// of the program's. So loading one is harmless even if it was built for another version.
//
// An unwinder sets itself up in its first throw, and aborts if it meets the other copy's exception
// before that. Each side therefore calls this once.
inline void prepare_unwinder() {
  try {
    throw Unavailable{};
  } catch (const Unavailable&) {
    return;
  }
}

}  // namespace bugle::mca

// What each shared object exports. The first keeps its name and type in every version.
extern "C" {
[[gnu::visibility("default")]] const char* bugle_component_version();
[[gnu::visibility("default")]] const bugle::mca::Registry* bugle_component_registry();
}
