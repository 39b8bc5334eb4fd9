// The sanitizers' settings are linked in, because a login gives a remote daemon none of our
// variables. Reports go to files, because the daemon's standard error may reach nobody.

#include <netdb.h>
#include <sched.h>

#include <csignal>
#include <span>

// The limit on core files stays the user's, because ranks inherit it.
#define COMMON "log_path=" REPORTS "/report:log_exe_name=1:disable_coredump=0"

extern "C" {

void bugle_sanitizer_options() {}  // by which the linker is asked for this file

// A failed assertion of the C++ library aborts. Tests send SIGABRT to ranks only.
const char* __asan_default_options() { return COMMON ":handle_abort=1"; }

// These keep some of their own memory after they are finalized.
const char* __lsan_default_suppressions() { return "leak:libpmix.so\nleak:libpsm2.so"; }
const char* __lsan_default_options() { return "print_suppressions=0"; }

const char* __ubsan_default_options() { return COMMON ":print_stacktrace=1"; }

// Of OpenPMIx and the other libraries, TSan sees the locks but not the atomics.
const char* __tsan_default_options() {
  return COMMON ":ignore_noninstrumented_modules=1:atexit_sleep_ms=0";
}

#if __has_feature(thread_sanitizer)
// TSan takes every clone for a fork, and breaks if the child shares its memory. So under TSan a
// parent does not learn why an exec failed.
int __real_clone(int (*run)(void*), void* stack, int flags, void* argument, ...);
int __wrap_clone(int (*run)(void*), void* stack, int flags, void* argument) {
  return __real_clone(run, stack, flags & ~CLONE_VM, argument);
}

// The C library's own threads are unknown to TSan, and crash in its allocator.
int __wrap_getaddrinfo_a(int /*mode*/, gaicb** lookups, int count, sigevent* ended) {
  for (gaicb* lookup : std::span(lookups, count)) {
    lookup->__return =
        getaddrinfo(lookup->ar_name, lookup->ar_service, lookup->ar_request, &lookup->ar_result);
  }
  ended->sigev_notify_function(ended->sigev_value);
  return 0;
}
#endif
}
