#pragma once

#include <dlfcn.h>

#include <string>

#include "runtime/error.hpp"
#include "runtime/os/scoped_variable.hpp"

namespace bugle::transport {

// It stays loaded, because these libraries leave exit and signal handlers behind.
class SharedLibrary {
 public:
  explicit SharedLibrary(const char* file) : file_(file) {
    // libfabric may bring in libinfinipath, which would turn crashes and SIGTERM into status 1.
    const os::ScopedVariable no_handlers("IPATH_NO_BACKTRACE", "1");
    handle_ = ::dlopen(file, RTLD_NOW | RTLD_LOCAL);
    if (handle_ == nullptr) {
      throw runtime_failure("cannot load {}; install it, or choose another transport", ::dlerror());
    }
  }

  template <class Function>
  Function* find(const char* name) const {
    void* found = ::dlsym(handle_, name);
    if (found == nullptr) throw runtime_failure("{} has no {}; install a newer one", file_, name);
    return reinterpret_cast<Function*>(found);
  }

 private:
  const char* file_;
  void* handle_;
};

}  // namespace bugle::transport

// Declares a member that points to the function `name` of `library`, typed as its header says.
#define BUGLE_IMPORT(library, name) \
  decltype(::name)* const name = (library).find<decltype(::name)>(#name)  // NOLINT(*-parentheses)
