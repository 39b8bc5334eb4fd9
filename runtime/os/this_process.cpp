#include "runtime/os/this_process.hpp"

#include <fcntl.h>
#include <pthread.h>
#include <sodium.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <vector>

#include "runtime/os/descriptor.hpp"
#include "runtime/os/prefix.hpp"
#include "runtime/os/spawn.hpp"
#include "runtime/text/words.hpp"

namespace bugle::os {
namespace {

// Once there are threads, each doubling of the kernel's table waits milliseconds for RCU.
void grow_descriptor_table() {
  rlimit original{};
  ::getrlimit(RLIMIT_NOFILE, &original);
  allow_many_descriptors();
  const auto highest = static_cast<int>(std::min<rlim_t>(original.rlim_max, 4096) - 1);
  const Descriptor high(::fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, highest));
  ::setrlimit(RLIMIT_NOFILE, &original);
}

// They would follow ulimit -s, which users raise to gigabytes for their ranks.
void limit_thread_stacks() {
  pthread_attr_t attributes;
  ::pthread_attr_init(&attributes);
  ::pthread_attr_setstacksize(&attributes, 2 << 20);
  ::pthread_setattr_default_np(&attributes);
  ::pthread_attr_destroy(&attributes);
}

// If this process is a rank itself, its own ranks must not hold its PMI socket.
void hide_outer_pmi_socket(const Environment& environment) {
  const auto fd = text::parse_count(value_of(environment, "PMI_FD")).value_or(0);
  if (fd > STDERR_FILENO) ::fcntl(static_cast<int>(fd), F_SETFD, FD_CLOEXEC);
}

}  // namespace

Origin begin_process() {
  // With a standard stream closed, the next descriptor to be opened would take its place.
  // Writing to standard output still fails, as it should.
  for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; ++fd) {
    if (::fcntl(fd, F_GETFD) < 0) ::open("/dev/null", fd == STDERR_FILENO ? O_WRONLY : O_RDONLY);
  }
  const auto environment = read_environment(environ);
  Origin origin{without_outer_job(environment), own_heritage(), own_prefix()};
  hide_outer_pmi_socket(environment);
  grow_descriptor_table();
  limit_thread_stacks();
  read_some(-1);  // takes its buffer, which cleaning up needs even when memory has run out
  ::signal(SIGPIPE, SIG_IGN);
  ::signal(SIGXFSZ, SIG_IGN);
  ::signal(SIGCHLD, SIG_DFL);
  if (::sodium_init() < 0) throw runtime_failure("cannot initialise libsodium");
  return origin;
}

void allow_many_descriptors() {
  rlimit limit{};
  ::getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = limit.rlim_max;
  ::setrlimit(RLIMIT_NOFILE, &limit);
}

std::string random_hex(std::size_t bytes) {
  std::vector<unsigned char> random(bytes);
  ::randombytes_buf(random.data(), bytes);
  std::string hex(2 * bytes, '\0');
  ::sodium_bin2hex(hex.data(), hex.size() + 1, random.data(), bytes);
  return hex;
}

}  // namespace bugle::os
