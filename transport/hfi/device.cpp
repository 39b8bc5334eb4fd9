#include "transport/hfi/device.hpp"

#include <rdma/hfi/hfi1_user.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <filesystem>

#include "runtime/os/descriptor.hpp"

namespace bugle::hfi {
namespace {

namespace fs = std::filesystem;

int find_descriptor(UnitId unit) {
  const auto name = fmt::format("hfi1_{}", unit);
  std::error_code closed;
  for (const auto& link : fs::directory_iterator("/proc/self/fd", closed)) {
    if (fs::read_symlink(link, closed).filename() == name && !fs::is_directory(link, closed)) {
      return std::stoi(link.path().filename());
    }
  }
  throw runtime_failure("cannot find /dev/{} in /proc/self/fd; check that /proc is mounted", name);
}

const hfi1_status* map_status(int fd) {
  hfi1_base_info pages{};
  if (::ioctl(fd, HFI1_IOCTL_USER_INFO, &pages) != 0) {
    throw os::system_failure("ask the hfi1 driver for its status page");
  }
  const off_t size = ::getpagesize();
  const off_t token = static_cast<off_t>(pages.status_bufbase) & ~(size - 1);
  const void* page = ::mmap(nullptr, size, PROT_READ, MAP_SHARED, fd, token);
  if (page == MAP_FAILED) throw os::system_failure("map the hfi1 driver's status page");
  return static_cast<const hfi1_status*>(page);
}

}  // namespace

void Device::Unmap::operator()(const hfi1_status* page) const {
  ::munmap(const_cast<hfi1_status*>(page), ::getpagesize());
}

Device::Device(UnitId unit, Health::Seconds link_patience, bool interrupts_are_on)
    : unit_(unit),
      fd_(find_descriptor(unit)),
      status_(map_status(fd_)),
      link_patience_(link_patience),
      interrupts_are_on_(interrupts_are_on) {}

void Device::check() {
  const volatile auto* live = status_.get();
  const auto fault = health_.judge({live->dev, live->port}, Health::Clock::now());
  if (!fault) return;
  if (fault == Fault::network_down) {
    throw runtime_failure(
        "network down: HFI unit {} has had no link for {} s; check the cable and the fabric "
        "manager",
        unit_, link_patience_.count());
  }
  throw runtime_failure("HFI unit {} {}; see the kernel's log", unit_,
                        fault == Fault::hardware_error ? "has a hardware error" : "has vanished");
}

void Device::set_receive_interrupts(bool on) {
  if (on == interrupts_are_on_) return;
  int type = on ? HFI1_POLL_TYPE_URGENT : HFI1_POLL_TYPE_ANYRCV;
  if (::ioctl(fd_, HFI1_IOCTL_POLL_TYPE, &type) != 0) {
    throw os::system_failure(fmt::format("switch the interrupts of HFI unit {}", unit_));
  }
  interrupts_are_on_ = on;
}

}  // namespace bugle::hfi
