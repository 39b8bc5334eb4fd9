#include "launcher/rmaps/machine.hpp"

#include <algorithm>
#include <numeric>

#include "launcher/rmaps/levels.hpp"
#include "runtime/error.hpp"

namespace bugle::rmaps {
namespace {

std::vector<CpuSet> allowed_units(const Topology& topology, const Cpus& cpus,
                                  const std::string& host) {
  const auto& units = topology.objects(cpus.unit);
  if (units.empty()) throw bad_input("{} has no CPU that the job may use", host);
  if (cpus.allowed.empty()) return units;
  if (auto listed = resolve(cpus.allowed, topology, cpus.unit)) return std::move(*listed);
  throw bad_input("--cpu-set names a {0} that {1} lacks; its usable {0}s are numbered 0 to {2}",
                  name_of(cpus.unit), host, units.size() - 1);
}

void require(const Machine& machine, std::optional<Level> level, const std::string& host) {
  if (machine.objects(level).empty()) {
    throw bad_input("{} reports no {}; map and bind by something else, such as core or package",
                    host, name_of(*level));
  }
}

}  // namespace

Machine::Machine(const Topology& topology, const Policy& policy, const std::string& host)
    : unit_(policy.cpus.unit), mapped_(policy.mapping.object) {
  const std::vector<CpuSet> allowed = allowed_units(topology, policy.cpus, host);
  whole_ = {{union_of(allowed), {}}};
  for (std::size_t level = 0; level < level_count; ++level) {
    for (const CpuSet& cpus : topology.levels.at(level)) {
      CpuSet kept = policy.cpus.allowed.empty() ? cpus : intersection_of(cpus, whole().cpus);
      if (!kept.empty()) levels_.at(level).push_back({std::move(kept), {}});
    }
  }
  number_units(policy.cpus.ordered ? allowed : std::vector<CpuSet>{});

  const Binding& binding = policy.binding;
  // A mapping that only the binding implies is as optional as that.
  if (binding.if_supported && !policy.mapping.given && objects(mapped_).empty()) mapped_.reset();
  require(*this, mapped_, host);
  if (binding.to == Binding::To::object && binding.given && !binding.if_supported) {
    require(*this, binding.object, host);
  }
}

void Machine::number_units(const std::vector<CpuSet>& order) {
  const auto& units = objects(unit_);
  std::vector<std::optional<Unit>> starting_at(whole().cpus.back() + 1);
  for (Unit unit = 0; unit < units.size(); ++unit) starting_at[units[unit].cpus.front()] = unit;
  const auto add_units = [&](const CpuSet& cpus, std::vector<Unit>& found) {
    for (const std::uint32_t cpu : cpus) {
      if (starting_at[cpu]) found.push_back(*starting_at[cpu]);
    }
  };

  for (std::size_t level = 0; level < level_count; ++level) {
    std::vector<Object>& kept = levels_.at(level);
    for (Object& object : kept) add_units(object.cpus, object.units);
    // Of the objects that are smaller than a unit, the first stands for it.
    std::erase_if(kept, [](const Object& object) { return object.units.empty(); });
    note_holders(level, units.size());
  }

  std::vector<Unit>& all = whole_.front().units;
  for (const CpuSet& cpus : order) add_units(cpus, all);
  if (order.empty()) {
    all.resize(units.size());
    std::iota(all.begin(), all.end(), 0);
  }
}

void Machine::note_holders(std::size_t level, std::size_t units) {
  holders_.at(level).resize(units);
  std::uint32_t place = 0;
  for (Object& object : levels_.at(level)) {
    std::ranges::sort(object.units);
    for (const Unit unit : object.units) holders_.at(level)[unit] = place;
    ++place;
  }
}

const std::vector<Machine::Object>& Machine::objects(std::optional<Level> level) const {
  return level ? levels_.at(index_of(*level)) : whole_;
}

std::optional<std::uint32_t> Machine::holder(Level level, Unit unit) const {
  return holders_.at(index_of(level))[unit];
}

}  // namespace bugle::rmaps
