#include "launcher/rmaps/gpus.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "launcher/rmaps/cpu_list.hpp"
#include "runtime/error.hpp"
#include "runtime/text/words.hpp"

namespace bugle::rmaps {
namespace {

constexpr const char* cuda_visible = "CUDA_VISIBLE_DEVICES";
constexpr const char* hip_visible = "HIP_VISIBLE_DEVICES";
constexpr const char* rocr_visible = "ROCR_VISIBLE_DEVICES";

struct Device {
  std::string id;  // a number or a UUID
  CpuSet near;     // empty where it is not known
};

enum class Distance : std::uint8_t { inside, overlapping, same_package, far };
constexpr std::array distances = {Distance::inside, Distance::overlapping, Distance::same_package,
                                  Distance::far};

// A host with both makes usually has one of them only to drive a display.
GpuVendor vendor_of(const GpuHost& host) {
  const auto nvidia = std::ranges::count(host.topology.gpus, GpuVendor::nvidia, &Gpu::vendor);
  const auto amd = std::ranges::count(host.topology.gpus, GpuVendor::amd, &Gpu::vendor);
  if (nvidia != amd) return nvidia > amd ? GpuVendor::nvidia : GpuVendor::amd;
  return host.inherited.contains(rocr_visible) && !host.inherited.contains(cuda_visible)
             ? GpuVendor::amd
             : GpuVendor::nvidia;
}

// HIP obeys all three variables, the last two within the first.
const Environment::value_type* inherited_set(const GpuHost& host, GpuVendor vendor) {
  for (const char* name : {rocr_visible, hip_visible, cuda_visible}) {
    const auto found = host.inherited.find(name);
    if (found == host.inherited.end()) continue;
    if (vendor == GpuVendor::amd || found->first == cuda_visible) return &*found;
  }
  return nullptr;
}

// As the drivers do, this stops at the first entry that names no GPU.
std::vector<Device> within(const std::string& set, const std::vector<Device>& present) {
  std::vector<Device> devices;
  for (const std::string& id : text::split(set, ",")) {
    const auto number = text::parse_count(id);
    const bool is_uuid = id.starts_with("GPU-") || id.starts_with("MIG-");
    if (number ? !present.empty() && *number >= present.size() : !is_uuid) break;
    if (std::ranges::count(devices, id, &Device::id) != 0) continue;
    devices.push_back(number && !present.empty() ? present[*number] : Device{id, {}});
  }
  return devices;
}

std::vector<Device> usable_devices(const GpuHost& host, GpuVendor vendor, std::uint32_t count) {
  std::vector<Device> devices;
  for (const Gpu& gpu : host.topology.gpus) {
    if (gpu.vendor == vendor) devices.push_back({std::to_string(devices.size()), gpu.near});
  }
  const auto* set = inherited_set(host, vendor);
  if (set != nullptr) devices = within(set->second, devices);
  if (devices.size() >= count) return devices;
  throw bad_input("--gpus-per-rank {} is more than the {} that {} has{}; ask for fewer", count,
                  devices.size(), host.name,
                  set != nullptr ? fmt::format(" within {}={}", set->first, set->second) : "");
}

bool overlap(const CpuSet& one, const CpuSet& other) {
  return !intersection_of(one, other).empty();
}

Distance distance_of(const CpuSet& cpus, const Device& device, const Topology& topology) {
  if (overlap(cpus, device.near)) {
    return std::ranges::includes(device.near, cpus) ? Distance::inside : Distance::overlapping;
  }
  const auto holds_both = [&](const CpuSet& package) {
    return overlap(package, cpus) && overlap(package, device.near);
  };
  return std::ranges::any_of(topology.objects(Level::package), holds_both) ? Distance::same_package
                                                                           : Distance::far;
}

// In each round every device takes one more rank, the nearest pairs first.
class Matcher {
 public:
  Matcher(const std::vector<Device>& devices, const std::vector<Seat>& seats,
          const Topology& topology, std::uint32_t count)
      : queues_(devices.size()), given_(seats.size()), count_(count) {
    for (std::size_t device = 0; device < devices.size(); ++device) {
      for (std::size_t seat = seats.size(); seat-- > 0;) {
        queue(device, distance_of(seats[seat].cpus, devices[device], topology)).push_back(seat);
      }
    }
  }

  // The devices of each seat.
  std::vector<std::vector<std::size_t>> match() && {
    while (run_round()) {
    }
    for (auto& devices : given_) std::ranges::sort(devices);
    return std::move(given_);
  }

 private:
  using Queue = std::vector<std::size_t>;  // of seats, the next one last

  Queue& queue(std::size_t device, Distance distance) {
    return queues_[device].at(static_cast<std::size_t>(distance));
  }

  bool run_round() {
    std::vector<bool> served(queues_.size());
    for (const Distance distance : distances) {
      for (std::size_t device = 0; device < queues_.size(); ++device) {
        served[device] = served[device] || serve(device, queue(device, distance));
      }
    }
    return std::ranges::count(served, true) != 0;
  }

  bool serve(std::size_t device, Queue& waiting) {
    while (!waiting.empty() && given_[waiting.back()].size() == count_) waiting.pop_back();
    if (waiting.empty()) return false;
    given_[waiting.back()].push_back(device);
    waiting.pop_back();
    return true;
  }

  std::vector<std::array<Queue, distances.size()>> queues_;
  std::vector<std::vector<std::size_t>> given_;
  std::uint32_t count_;
};

Environment variables_for(const std::vector<std::string>& ids, const GpuHost& host,
                          GpuVendor vendor) {
  const std::string list = fmt::format("{}", fmt::join(ids, ","));
  if (vendor == GpuVendor::nvidia) {
    Environment variables{{cuda_visible, list}};
    // Inherited numbers must keep their meaning; Bugle's own count in PCI order.
    if (!host.inherited.contains(cuda_visible)) variables["CUDA_DEVICE_ORDER"] = "PCI_BUS_ID";
    return variables;
  }
  std::string renumbered = "0";
  for (std::size_t number = 1; number < ids.size(); ++number)
    renumbered += fmt::format(",{}", number);
  Environment variables{{rocr_visible, list}};
  for (const char* name : {hip_visible, cuda_visible}) {
    if (host.inherited.contains(name)) variables[name] = renumbered;
  }
  return variables;
}

}  // namespace

void assign_gpus(const GpuHost& host, std::uint32_t count, std::vector<Seat>& seats) {
  const GpuVendor vendor = vendor_of(host);
  const std::vector<Device> devices = usable_devices(host, vendor, count);
  const auto given = Matcher(devices, seats, host.topology, count).match();
  for (std::size_t seat = 0; seat < seats.size(); ++seat) {
    std::vector<std::string> ids;
    for (const std::size_t device : given[seat]) ids.push_back(devices[device].id);
    seats[seat].variables = variables_for(ids, host, vendor);
  }
}

}  // namespace bugle::rmaps
