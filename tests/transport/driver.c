// A stand-in for the hfi1 driver, to be preloaded. It lets the real libpsm2 open contexts, and
// carries no packet. The folder $STAND_IN holds, for each unit N:
//   hfi1_N       a FIFO, which stands for /dev/hfi1_N
//   status_N     the status page, whose third word is the number of contexts to give out
//   context_N_K  locked while context K is held
// Each request for a context, and each switch of interrupts, is a line of its file `log`.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <limits.h>
#include <rdma/hfi/hfi1_user.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { kPage = 4096, kFirstContext = 11, kStatusToken = 0x5000, kVersion = 6 << 16 | 3 };

static const char kDevice[] = "/dev/hfi1_";
static int device = -1, unit, context, context_lock = -1;

static int open_own(int flags, const char* format, int first, int second) {
  char name[64], path[PATH_MAX];
  snprintf(name, sizeof name, format, first, second);
  snprintf(path, sizeof path, "%s/%s", getenv("STAND_IN"), name);
  return (int)syscall(SYS_openat, AT_FDCWD, path, flags | O_CLOEXEC, 0600);
}

static void note(const char* event, int value) {
  const char* rank = getenv("BUGLE_RANK") ? getenv("BUGLE_RANK") : getenv("SLURM_PROCID");
  int log = open_own(O_WRONLY | O_APPEND | O_CREAT, "log", 0, 0);
  dprintf(log, "%s %s %d\n", rank ? rank : "0", event, value);
  close(log);
}

static int unit_named(const char* path) {
  return strncmp(path, kDevice, strlen(kDevice)) == 0 ? atoi(path + strlen(kDevice)) : -1;
}

static int assign_context(void) {
  __u64 words[3] = {0};
  int status = open_own(O_RDONLY, "status_%d", unit, 0);
  if (read(status, words, sizeof words) < 0) abort();
  close(status);
  for (context = 0; context < (int)words[2]; ++context) {
    context_lock = open_own(O_RDWR | O_CREAT, "context_%d_%d", unit, context);
    if (flock(context_lock, LOCK_EX | LOCK_NB) == 0) {
      note("opened", unit);
      return 0;
    }
    close(context_lock);
  }
  note("refused", unit);
  errno = EBUSY;
  return -1;
}

static void describe_context(struct hfi1_ctxt_info* info) {
  *info = (struct hfi1_ctxt_info){.runtime_flags = HFI1_CAP_DMA_RTAIL,
                                  .rcvegr_size = kPage,
                                  .num_active = 1,
                                  .unit = unit,
                                  .ctxt = kFirstContext + context,
                                  .rcvtids = 64,
                                  .credits = 1024,
                                  .rec_cpu = 0xffff,
                                  .egrtids = 64,
                                  .rcvhdrq_cnt = 2048,
                                  .rcvhdrq_entsize = 128,
                                  .sdma_ring_size = 128};
}

static int answer(unsigned long request, void* argument) {
  switch (_IOC_NR(request)) {
    case _IOC_NR(HFI1_IOCTL_GET_VERS):
      *(int*)argument = kVersion;
      return 0;
    case _IOC_NR(HFI1_IOCTL_ASSIGN_CTXT):
      return assign_context();
    case _IOC_NR(HFI1_IOCTL_CTXT_INFO):
      describe_context(argument);
      return 0;
    case _IOC_NR(HFI1_IOCTL_USER_INFO):
      *(struct hfi1_base_info*)argument =
          (struct hfi1_base_info){.sw_version = kVersion, .status_bufbase = kStatusToken};
      return 0;
    case _IOC_NR(HFI1_IOCTL_POLL_TYPE):
      note("interrupts", *(int*)argument);
      return 0;
    default:
      return 0;
  }
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
int ioctl(int fd, unsigned long request, ...) {
  va_list rest;
  va_start(rest, request);
  void* argument = va_arg(rest, void*);
  va_end(rest);
  return fd == device ? answer(request, argument) : (int)syscall(SYS_ioctl, fd, request, argument);
}

int open(const char* path, int flags, ...) {
  va_list rest;
  va_start(rest, flags);
  mode_t mode = va_arg(rest, mode_t);
  va_end(rest);
  if (unit_named(path) < 0) return (int)syscall(SYS_openat, AT_FDCWD, path, flags, mode);
  unit = unit_named(path);
  return device = open_own(O_RDWR, "hfi1_%d", unit, 0);
}

int __open_2(const char* path, int flags) { return open(path, flags, 0); }

int close(int fd) {
  if (fd == device) device = -1;
  return (int)syscall(SYS_close, fd);
}

int stat(const char* path, struct stat* facts) {
  if (unit_named(path) < 0) return fstatat(AT_FDCWD, path, facts, 0);
  int fifo = open_own(O_RDWR, "hfi1_%d", unit_named(path), 0);
  if (fifo < 0) return -1;
  fstat(fifo, facts);
  return close(fifo);
}

// Open MPI looks for the devices and their ports by itself.
int glob(const char* pattern, int flags, int (*on_error)(const char*, int), glob_t* found) {
  static const char kSysfs[] = "/sys/class/infiniband";
  __typeof__(glob)* real = dlsym(RTLD_NEXT, "glob");
  char path[PATH_MAX];
  if (unit_named(pattern) >= 0) {
    snprintf(path, sizeof path, "%s%s", getenv("STAND_IN"), strrchr(pattern, '/'));
  } else if (strncmp(pattern, kSysfs, strlen(kSysfs)) == 0) {
    snprintf(path, sizeof path, "%s/sysfs%s", getenv("STAND_IN"), pattern + strlen(kSysfs));
  } else {
    return real(pattern, flags, on_error, found);
  }
  return real(path, flags, on_error, found);
}

void* mmap(void* at, size_t size, int access, int flags, int fd, off_t offset) {
  __typeof__(mmap)* real = dlsym(RTLD_NEXT, "mmap");
  if (fd < 0 || fd != device) return real(at, size, access, flags, fd, offset);
  if (offset != kStatusToken) {
    return real(at, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  }
  int status = open_own(O_RDONLY, "status_%d", unit, 0);
  void* page = real(at, size, PROT_READ, MAP_SHARED, status, 0);
  close(status);
  return page;
}

void* mmap64(void* at, size_t size, int access, int flags, int fd, off64_t offset) {
  return mmap(at, size, access, flags, fd, offset);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
