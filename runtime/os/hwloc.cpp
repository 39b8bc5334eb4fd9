#include "runtime/os/hwloc.hpp"

#include <hwloc.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <iterator>
#include <optional>

#include "runtime/error.hpp"
#include "runtime/os/scoped_variable.hpp"

namespace bugle::os {
namespace {

constexpr std::array<hwloc_obj_type_t, level_count> type_of_level = {
    HWLOC_OBJ_PACKAGE, HWLOC_OBJ_NUMANODE, HWLOC_OBJ_L3CACHE, HWLOC_OBJ_L2CACHE,
    HWLOC_OBJ_L1CACHE, HWLOC_OBJ_CORE,     HWLOC_OBJ_PU};

// These open X displays, start OpenCL drivers and look up the names of devices, all for facts that
// no MPI library uses. Linux itself lists the PCI devices.
constexpr const char* slow_plugins = "hwloc_gl,hwloc_opencl,hwloc_pci";

ScopedVariable without_plugins(const std::string& names) {
  return {"HWLOC_PLUGINS_BLACKLIST", names};
}

void skip_slow_discovery(hwloc_topology_t topology) {
  // The x86 component runs on every CPU in turn, to learn what Linux has already said.
  hwloc_topology_set_components(topology, HWLOC_TOPOLOGY_COMPONENTS_FLAG_BLACKLIST, "x86");
#if HWLOC_API_VERSION >= 0x20800
  hwloc_topology_set_flags(topology,
                           HWLOC_TOPOLOGY_FLAG_NO_MEMATTRS | HWLOC_TOPOLOGY_FLAG_NO_CPUKINDS);
#endif
}

CpuSet numbers_in(hwloc_const_cpuset_t bitmap) {
  CpuSet cpus;
  for (int cpu = hwloc_bitmap_first(bitmap); cpu >= 0; cpu = hwloc_bitmap_next(bitmap, cpu)) {
    cpus.push_back(static_cast<std::uint32_t>(cpu));
  }
  return cpus;
}

CpuSet usable_cpus(hwloc_topology_t topology) {
  const std::unique_ptr<hwloc_bitmap_s, void (*)(hwloc_bitmap_t)> cpus(hwloc_bitmap_alloc(),
                                                                       hwloc_bitmap_free);
  if (!hwloc_topology_is_thissystem(topology) ||
      hwloc_get_cpubind(topology, cpus.get(), HWLOC_CPUBIND_THREAD) != 0) {
    hwloc_bitmap_fill(cpus.get());
  }
  hwloc_bitmap_and(cpus.get(), cpus.get(), hwloc_topology_get_topology_cpuset(topology));
  return numbers_in(cpus.get());
}

CpuSet cpus_of(const hwloc_obj& object, const CpuSet& usable) {
  CpuSet cpus;
  std::ranges::copy_if(numbers_in(object.cpuset), std::back_inserter(cpus),
                       [&](std::uint32_t cpu) { return std::ranges::binary_search(usable, cpu); });
  return cpus;
}

// No CPU is in two of them: a NUMA node of fast or far memory only repeats the CPUs of others.
std::vector<CpuSet> objects_of(hwloc_topology_t topology, hwloc_obj_type_t type, CpuSet unclaimed) {
  std::vector<CpuSet> objects;
  hwloc_obj_t object = nullptr;
  while ((object = hwloc_get_next_obj_by_type(topology, type, object)) != nullptr) {
    CpuSet cpus = cpus_of(*object, unclaimed);
    if (cpus.empty()) continue;
    std::erase_if(unclaimed,
                  [&](std::uint32_t cpu) { return std::ranges::binary_search(cpus, cpu); });
    objects.push_back(std::move(cpus));
  }
  return objects;
}

std::optional<GpuVendor> gpu_vendor(const hwloc_obj& device) {
  constexpr unsigned display_class = 0x03, accelerator_class = 0x12;
  constexpr unsigned nvidia_id = 0x10de, amd_id = 0x1002;
  const auto& pci = device.attr->pcidev;
  const unsigned base_class = pci.class_id >> 8U;
  if (base_class != display_class && base_class != accelerator_class) return std::nullopt;
  if (pci.vendor_id == nvidia_id) return GpuVendor::nvidia;
  if (pci.vendor_id == amd_id) return GpuVendor::amd;
  return std::nullopt;
}

std::vector<Gpu> gpus_of(hwloc_topology_t topology, const CpuSet& usable) {
  std::vector<hwloc_obj_t> devices;
  hwloc_obj_t device = nullptr;
  while ((device = hwloc_get_next_pcidev(topology, device)) != nullptr) devices.push_back(device);
  std::ranges::sort(devices, {}, [](hwloc_obj_t each) {
    const auto& pci = each->attr->pcidev;
    return std::array<unsigned, 4>{pci.domain, pci.bus, pci.dev, pci.func};
  });

  std::vector<Gpu> gpus;
  for (hwloc_obj_t each : devices) {
    if (const auto vendor = gpu_vendor(*each)) {
      gpus.push_back({*vendor, cpus_of(*hwloc_get_non_io_ancestor_obj(topology, each), usable)});
    }
  }
  return gpus;
}

}  // namespace

Hwloc::Hwloc() : topology_(nullptr, hwloc_topology_destroy) {
  hwloc_topology_t topology = nullptr;
  if (hwloc_topology_init(&topology) != 0) {
    throw runtime_failure("cannot start hwloc: {}", std::strerror(errno));
  }
  topology_.reset(topology);
}

Hwloc Hwloc::of_this_host(bool with_devices) {
  const ScopedVariable plugins =
      with_devices ? without_plugins(fmt::format("{},hwloc_xml_libxml", slow_plugins))
                   : ScopedVariable("HWLOC_PLUGINS_PATH", "");
  Hwloc hwloc;
  skip_slow_discovery(hwloc.get());
  if (with_devices)
    hwloc_topology_set_io_types_filter(hwloc.get(), HWLOC_TYPE_FILTER_KEEP_IMPORTANT);
  if (hwloc_topology_load(hwloc.get()) != 0) {
    throw runtime_failure("hwloc cannot read this host's topology: {}", std::strerror(errno));
  }
  hwloc.usable_ = usable_cpus(hwloc.get());
  return hwloc;
}

Hwloc Hwloc::from_xml_file(const std::string& path) {
  if (access(path.c_str(), R_OK) != 0) {
    throw bad_input("cannot read the topology file {}: {}", path, std::strerror(errno));
  }
  const ScopedVariable plugins = without_plugins(slow_plugins);
  Hwloc hwloc;
  hwloc_topology_set_io_types_filter(hwloc.get(), HWLOC_TYPE_FILTER_KEEP_IMPORTANT);
  if (hwloc_topology_set_xml(hwloc.get(), path.c_str()) != 0 ||
      hwloc_topology_load(hwloc.get()) != 0) {
    throw bad_input("{} is not a topology that hwloc can read; write one with lstopo FILE.xml",
                    path);
  }
  hwloc.usable_ = usable_cpus(hwloc.get());
  return hwloc;
}

Topology Hwloc::summary() const {
  Topology summary;
  std::ranges::transform(type_of_level, summary.levels.begin(),
                         [&](hwloc_obj_type_t type) { return objects_of(get(), type, usable_); });
  // Some virtual machines report no packages or no cores, and placement counts in both.
  auto& packages = summary.levels[static_cast<std::size_t>(Level::package)];
  auto& cores = summary.levels[static_cast<std::size_t>(Level::core)];
  if (packages.empty()) packages = {usable_};
  if (cores.empty()) cores = summary.objects(Level::hwthread);
  summary.gpus = gpus_of(get(), usable_);
  return summary;
}

CpuSet Hwloc::cpus_of_numa_node(std::uint32_t number) const {
  const auto* node = hwloc_get_numanode_obj_by_os_index(get(), number);
  return node != nullptr ? numbers_in(node->cpuset) : CpuSet{};
}

std::string Hwloc::to_xml() const {
  char* buffer = nullptr;
  int length = 0;
  if (hwloc_topology_export_xmlbuffer(get(), &buffer, &length, 0) != 0) {
    throw runtime_failure("hwloc cannot write this host's topology: {}", std::strerror(errno));
  }
  std::string xml(buffer);
  hwloc_free_xmlbuffer(get(), buffer);
  return xml;
}

}  // namespace bugle::os
