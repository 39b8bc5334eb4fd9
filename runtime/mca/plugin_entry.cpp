// Linked into each component that is built outside Bugle.

#include "runtime/mca/plugins.hpp"

const char* bugle_component_version() { return BUGLE_VERSION; }

const bugle::mca::Registry* bugle_component_registry() {
  bugle::mca::prepare_unwinder();
  return &bugle::mca::registry();
}
