#include "launcher/rmaps/binder.hpp"

#include <algorithm>
#include <iterator>

namespace bugle::rmaps {

Binder::Binder(const Machine& machine, const Policy& policy)
    : machine_(&machine), policy_(&policy), free_(machine.whole().units.size(), true) {}

std::uint32_t Binder::capacity() const {
  const Mapping& mapping = policy_->mapping;
  if (mapping.by == Mapping::By::ppr && mapping.object) {
    return static_cast<std::uint32_t>(objects_with_room(mapping.count).size()) * mapping.count;
  }
  Binder trial = *this;
  std::uint32_t ranks = 0;
  for (auto spot = trial.take_next(0); spot; spot = trial.take_next(spot->object)) ++ranks;
  return ranks;
}

std::vector<Spot> Binder::seat(std::uint32_t ranks) {
  if (policy_->mapping.by == Mapping::By::ppr && policy_->mapping.object)
    return seat_pattern(ranks);
  std::vector<Spot> spots;
  std::uint32_t next = 0;
  while (spots.size() < ranks) {
    auto spot = take_next(next);
    if (!spot) free_.assign(free_.size(), true);
    spots.push_back(spot ? std::move(*spot) : take_again(next));
    next = (spots.back().object + 1) % static_cast<std::uint32_t>(objects().size());
  }
  return spots;
}

// The same count on each object, passing over those that earlier programs have filled.
std::vector<Spot> Binder::seat_pattern(std::uint32_t ranks) {
  const std::uint32_t each = policy_->mapping.count;
  std::vector<std::uint32_t> chosen = objects_with_room(each);
  if (chosen.size() * each < ranks) chosen = objects_with_room(0);
  std::vector<Spot> spots;
  while (spots.size() < ranks) {
    const std::uint32_t object = chosen.at(spots.size() / each);
    const auto units = find_units(objects()[object]);
    spots.push_back(units ? take(object, *units) : take_again(object));
  }
  return spots;
}

const std::vector<Machine::Object>& Binder::objects() const { return machine_->mapped_objects(); }

Binder::Units Binder::free_in(const Machine::Object& object) const {
  Units units;
  std::ranges::copy_if(object.units, std::back_inserter(units),
                       [&](Machine::Unit unit) { return free_[unit]; });
  return units;
}

std::vector<std::uint32_t> Binder::objects_with_room(std::uint32_t ranks) const {
  std::vector<std::uint32_t> found;
  for (std::uint32_t object = 0; object < objects().size(); ++object) {
    if (free_in(objects()[object]).size() / width() >= ranks) found.push_back(object);
  }
  return found;
}

// A rank that is free to go anywhere stays within one package, if any is large enough.
std::optional<Binder::Units> Binder::find_units(const Machine::Object& object) const {
  const auto first_free = [&](const Machine::Object& within) -> std::optional<Units> {
    Units units = free_in(within);
    if (units.size() < width()) return std::nullopt;
    units.resize(width());
    return units;
  };
  const auto& packages = machine_->objects(Level::package);
  const auto large_enough = [&](const auto& package) { return package.units.size() >= width(); };
  if (width() == 1 || policy_->mapping.object || std::ranges::none_of(packages, large_enough)) {
    return first_free(object);
  }
  for (const Machine::Object& package : packages) {
    if (auto units = first_free(package)) return units;
  }
  return std::nullopt;
}

std::optional<Spot> Binder::take_next(std::uint32_t from_object) {
  const auto count = static_cast<std::uint32_t>(objects().size());
  for (std::uint32_t tried = 0; tried < count; ++tried) {
    const std::uint32_t object = (from_object + tried) % count;
    if (const auto units = find_units(objects()[object])) return take(object, *units);
  }
  return std::nullopt;
}

Spot Binder::take_again(std::uint32_t object) {
  overloaded_ = true;
  const Machine::Object& used = objects()[object];
  for (const Machine::Unit unit : used.units) free_[unit] = true;
  return take(object, find_units(used).value_or(used.units));
}

Spot Binder::take(std::uint32_t object, const Units& units) {
  Spot spot{object, units.front(), {}};
  for (const Machine::Unit unit : units) free_[unit] = false;
  const Binding& binding = policy_->binding;
  if (binding.to != Binding::To::object) return spot;

  std::vector<CpuSet> bound;
  for (const Machine::Unit unit : units) {
    if (const auto holder = machine_->holder(binding.object, unit)) {
      bound.push_back(machine_->objects(binding.object)[*holder].cpus);
    }
  }
  spot.cpus = union_of(bound);
  return spot;
}

}  // namespace bugle::rmaps
