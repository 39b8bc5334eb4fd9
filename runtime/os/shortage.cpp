#include "runtime/os/shortage.hpp"

#include <fcntl.h>
#include <pthread.h>
#include <sys/mman.h>

#include <array>
#include <cerrno>
#include <new>

#include "runtime/os/descriptor.hpp"

namespace bugle::os {
namespace {

// More than one of each, since the failed operation has given back what it held.
int missing_descriptors() {
  std::array<Descriptor, 8> spare;
  for (auto& each : spare) {
    each = Descriptor(::open("/dev/null", O_RDONLY | O_CLOEXEC));
    if (!each) return errno;
  }
  return 0;
}

int missing_memory() {
  constexpr std::size_t size = 16 << 20;
  void* spare = ::mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  return spare == MAP_FAILED ? ENOMEM : ::munmap(spare, size);
}

int missing_threads() {
  pthread_t thread{};
  const int error = ::pthread_create(
      &thread, nullptr, [](void* nothing) { return nothing; }, nullptr);
  return error != 0 ? error : ::pthread_join(thread, nullptr);
}

}  // namespace

std::string shortage() {
  for (const auto probe : {missing_descriptors, missing_memory, missing_threads}) {
    if (const int error = probe(); error != 0) return explain(error);
  }
  return "";
}

void need_spare_memory() {
  if (missing_memory() != 0) throw std::bad_alloc();
}

Error as_error(const std::exception& exception) {
  if (const auto* own = dynamic_cast<const Error*>(&exception)) return *own;
  if (dynamic_cast<const std::bad_alloc*>(&exception) != nullptr) {
    return runtime_failure("{}", explain(ENOMEM));
  }
  const auto cause = shortage();
  return runtime_failure("{}", cause.empty() ? exception.what() : cause);
}

}  // namespace bugle::os
