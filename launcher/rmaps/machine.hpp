#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "launcher/rmaps/policy.hpp"
#include "runtime/job/topology.hpp"

namespace bugle::rmaps {

// A topology as one policy sees it: only the allowed CPUs, counted in cores or hardware threads.
class Machine {
 public:
  using Unit = std::uint32_t;

  struct Object {
    CpuSet cpus;
    std::vector<Unit> units;
  };

  // An error names `host` if it lacks an object or a CPU that the policy asks for.
  Machine(const Topology& topology, const Policy& policy, const std::string& host);

  // With no level, the whole host as one object.
  const std::vector<Object>& objects(std::optional<Level> level) const;
  const std::vector<Object>& mapped_objects() const { return objects(mapped_); }
  const Object& whole() const { return whole_.front(); }

  // The place in objects(level) of the one that holds `unit`.
  std::optional<std::uint32_t> holder(Level level, Unit unit) const;

 private:
  // The whole host lists its units in `order`, where one is given.
  void number_units(const std::vector<CpuSet>& order);
  void note_holders(std::size_t level, std::size_t units);

  Level unit_;
  std::optional<Level> mapped_;  // what ranks go round on this host
  std::vector<Object> whole_;
  std::array<std::vector<Object>, level_count> levels_;
  std::array<std::vector<std::optional<std::uint32_t>>, level_count> holders_;
};

}  // namespace bugle::rmaps
