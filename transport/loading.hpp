#pragma once

#include <dlfcn.h>

#include <cstdlib>
#include <optional>
#include <string>

#include "runtime/error.hpp"

namespace bugle::transport {

// Network libraries take their options from the environment. This sets one for a while.
class ScopedVariable {
 public:
  ScopedVariable(const char* name, const std::string& value) : name_(name) {
    if (const char* old = std::getenv(name)) old_ = old;
    ::setenv(name, value.c_str(), 1);
  }
  ~ScopedVariable() { old_ ? ::setenv(name_, old_->c_str(), 1) : ::unsetenv(name_); }
  ScopedVariable(const ScopedVariable&) = delete;
  ScopedVariable& operator=(const ScopedVariable&) = delete;

 private:
  const char* name_;
  std::optional<std::string> old_;
};

// It stays loaded, because these libraries leave exit and signal handlers behind.
class SharedLibrary {
 public:
  explicit SharedLibrary(const char* file) : file_(file) {
    // libfabric may bring in libinfinipath, which would turn crashes and SIGTERM into status 1.
    const ScopedVariable no_handlers("IPATH_NO_BACKTRACE", "1");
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
