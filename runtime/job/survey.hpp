#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "runtime/job/environment.hpp"
#include "runtime/job/hfi_unit.hpp"

namespace bugle {

// The devices of a host that an MPI library could use.
struct Hardware {
  bool fabric = false;      // any RDMA device: InfiniBand, RoCE, HFI, EFA, usNIC, Slingshot, Gemini
  bool omni_path = false;   // for PSM2
  bool true_scale = false;  // for PSM
  bool accelerator = false;  // a GPU or its like
  bool kernel_copy = false;  // KNEM or XPMEM
};

enum class MpiFamily : std::uint8_t { unknown, open_mpi, mpich };

// What one program's MPI library has been told on one host, by the site's and the user's files.
struct LibraryFiles {
  std::optional<Environment> open_mpi;  // only where it is Open MPI and all its files are known
  bool ucx_memory_is_configured = false;
  bool is_mpich_on_hwloc2 = false;
  bool links_fabric_library = false;  // Open MPI, libfabric or PSM2
  bool chooses_interfaces = false;    // for Open MPI's TCP, or may do so
  MpiFamily family = MpiFamily::unknown;
  bool operator==(const LibraryFiles&) const = default;
};

struct Survey {
  Hardware hardware;
  std::vector<LibraryFiles> libraries;  // for each program
  hfi::Units hfi_units;
};

}  // namespace bugle
