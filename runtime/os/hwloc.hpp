#pragma once

#include <memory>
#include <string>

#include "runtime/job/topology.hpp"

struct hwloc_topology;

namespace bugle::os {

// An hwloc topology, loaded once and then shared with the ranks.
class Hwloc {
 public:
  // Devices are slow to discover, so a host with no fabric or GPU leaves them out. Both change the
  // environment for a moment, so call them before any thread starts.
  static Hwloc of_this_host(bool with_devices);
  static Hwloc from_xml_file(const std::string& path);

  // Of this host, only the CPUs within this process's affinity and cgroup.
  Topology summary() const;
  CpuSet cpus_of_numa_node(std::uint32_t number) const;  // by the operating system's number

  std::string to_xml() const;
  hwloc_topology* get() const { return topology_.get(); }

 private:
  Hwloc();
  std::unique_ptr<hwloc_topology, void (*)(hwloc_topology*)> topology_;
  CpuSet usable_;
};

}  // namespace bugle::os
