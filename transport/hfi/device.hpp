#pragma once

#include <memory>

#include "runtime/job/hfi_unit.hpp"
#include "transport/hfi/health.hpp"

struct hfi1_status;

namespace bugle::hfi {

// The driver's side of the context that libpsm2 has opened in this process, for what the library
// has no call for. It must go before the endpoint does.
class Device {
 public:
  Device(UnitId unit, Health::Seconds link_patience, bool interrupts_are_on);

  // Throws at the first fault.
  void check();
  void set_receive_interrupts(bool on);

 private:
  struct Unmap {
    void operator()(const hfi1_status* page) const;
  };

  UnitId unit_;
  int fd_;  // libpsm2's
  std::unique_ptr<const hfi1_status, Unmap> status_;
  Health::Seconds link_patience_;
  Health health_{link_patience_};
  bool interrupts_are_on_;
};

}  // namespace bugle::hfi
