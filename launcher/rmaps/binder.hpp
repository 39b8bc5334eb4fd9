#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "launcher/rmaps/machine.hpp"
#include "launcher/rmaps/policy.hpp"

namespace bugle::rmaps {

// Where one rank sits on its host.
struct Spot {
  std::uint32_t object;  // of those that the mapping goes round
  Machine::Unit home;    // the first unit that it uses up
  CpuSet cpus;           // empty unless the policy binds to objects
};

// Hands out one host's CPUs. Each rank uses up a unit, or PE of them, even if bound to more.
class Binder {
 public:
  Binder(const Machine& machine, const Policy& policy);

  // How many ranks of one more program can have units of their own.
  std::uint32_t capacity() const;

  // One program's ranks in mapping order. Past the capacity, units are handed out again.
  std::vector<Spot> seat(std::uint32_t ranks);

  bool overloaded() const { return overloaded_; }

 private:
  using Units = std::vector<Machine::Unit>;

  const std::vector<Machine::Object>& objects() const;
  std::uint32_t width() const { return policy_->cpus.per_rank.value_or(1); }
  Units free_in(const Machine::Object& object) const;
  std::vector<std::uint32_t> objects_with_room(std::uint32_t ranks) const;
  std::optional<Units> find_units(const Machine::Object& object) const;
  std::optional<Spot> take_next(std::uint32_t from_object);
  Spot take_again(std::uint32_t object);
  Spot take(std::uint32_t object, const Units& units);
  std::vector<Spot> seat_pattern(std::uint32_t ranks);

  const Machine* machine_;
  const Policy* policy_;
  std::vector<bool> free_;
  bool overloaded_ = false;
};

}  // namespace bugle::rmaps
