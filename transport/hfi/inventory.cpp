#include "transport/hfi/inventory.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <memory>

#include "runtime/mca/parameter.hpp"
#include "runtime/os/descriptor.hpp"
#include "runtime/text/words.hpp"

namespace bugle::hfi {
namespace {

constexpr const char* kernel_sysfs = "/sys/class/infiniband";
constexpr std::uint32_t max_cpus = 1 << 16;

const mca::Parameter<std::string> sysfs_parameter{
    "transport_hfi_sysfs", kernel_sysfs, "The folder that describes the HFI units, as hfi1_N."};

// The numbers N of a folder's entries that are named PREFIX and N, ascending.
std::vector<std::uint32_t> numbered_entries(const std::string& folder, std::string_view prefix) {
  std::vector<std::uint32_t> numbers;
  const std::unique_ptr<DIR, int (*)(DIR*)> listing(::opendir(folder.c_str()), ::closedir);
  if (!listing) return numbers;
  while (const auto* entry = ::readdir(listing.get())) {
    const std::string_view name = entry->d_name;
    if (!name.starts_with(prefix)) continue;
    if (const auto number = text::parse_count(name.substr(prefix.size()))) {
      numbers.push_back(*number);
    }
  }
  std::sort(numbers.begin(), numbers.end());
  return numbers;
}

// An attribute comes whole in one read, and is at most a page.
std::string attribute(const std::string& path) {
  const os::Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  std::string page(4096, '\0');
  const auto size = file ? ::read(file.get(), page.data(), page.size()) : 0;
  page.resize(std::max<ssize_t>(size, 0));
  return std::string(text::trim(page));
}

// "5: LinkUp" is LinkUp.
std::string state_name(std::string_view state) {
  return std::string(text::trim(state.substr(state.find(':') + 1)));
}

// The first half of "fe80:0000:0000:0005:0011:7501:0179:1234".
std::uint64_t prefix_of(std::string gid) {
  std::erase(gid, ':');
  return std::strtoull(gid.substr(0, 16).c_str(), nullptr, 16);
}

// From "0-3,8".
CpuSet parse_cpus(std::string_view list) {
  CpuSet cpus;
  for (const auto& range : text::split(list, ",")) {
    const auto first = text::parse_count(range.substr(0, range.find('-')));
    const auto last = text::parse_count(range.substr(range.find('-') + 1));
    if (!first || !last || *last >= max_cpus || (!cpus.empty() && *first <= cpus.back())) return {};
    for (auto cpu = *first; cpu <= *last; ++cpu) cpus.push_back(cpu);
  }
  return cpus;
}

std::string unit_folder(const std::string& sysfs, UnitId unit) {
  return fmt::format("{}/hfi1_{}/", sysfs, unit);
}

Unit read_unit(const std::string& sysfs, UnitId id) {
  const auto folder = unit_folder(sysfs, id);
  Unit unit{id, text::parse_count(attribute(folder + "nctxts")).value_or(0),
            text::parse_count(attribute(folder + "nfreectxts")).value_or(0),
            text::parse_count(attribute(folder + "device/numa_node")),
            parse_cpus(attribute(folder + "device/local_cpulist"))};
  if (unit.near.empty() && unit.numa_node) {
    unit.near = parse_cpus(
        attribute(fmt::format("/sys/devices/system/node/node{}/cpulist", *unit.numa_node)));
  }
  for (const auto port : numbered_entries(folder + "ports", "")) {
    unit.ports.push_back(read_port(sysfs, id, port));
  }
  return unit;
}

}  // namespace

std::string sysfs_folder(const mca::Settings& settings) { return sysfs_parameter(settings); }

bool has_other_sysfs(const mca::Settings& settings) {
  return sysfs_folder(settings) != kernel_sysfs;
}

Units read_units(const std::string& sysfs) {
  Units units;
  for (const auto id : numbered_entries(sysfs, "hfi1_")) units.push_back(read_unit(sysfs, id));
  return units;
}

Port read_port(const std::string& sysfs, UnitId unit, std::uint32_t port) {
  const auto folder = fmt::format("{}ports/{}/", unit_folder(sysfs, unit), port);
  return {port, state_name(attribute(folder + "phys_state")),
          state_name(attribute(folder + "state")),
          static_cast<std::uint32_t>(std::strtoul(attribute(folder + "lid").c_str(), nullptr, 0)),
          prefix_of(attribute(folder + "gids/0"))};
}

const Port* active_port(const Unit& unit, std::uint32_t wanted) {
  const auto found = std::find_if(unit.ports.begin(), unit.ports.end(), [&](const Port& port) {
    return port.is_active() && (wanted == 0 || port.number == wanted);
  });
  return found == unit.ports.end() ? nullptr : &*found;
}

}  // namespace bugle::hfi
