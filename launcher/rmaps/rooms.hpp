#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <limits>
#include <vector>

#include "launcher/rmaps/policy.hpp"
#include "runtime/error.hpp"
#include "runtime/job/ids.hpp"

namespace bugle::rmaps {

constexpr std::uint32_t unlimited = std::numeric_limits<std::uint32_t>::max();

// What one host has for one program. Every count includes the ranks of earlier programs.
struct Room {
  HostIndex host = 0;
  std::uint32_t earlier = 0;   // those ranks
  std::uint32_t ranks = 0;     // with this program's so far
  bool stated = false;         // whether anybody gave its slots, and it is not listed
  std::uint32_t slots = 0;     // as stated; else 1 for a listed host, else one a core
  std::uint32_t cores = 0;     // in units of what one rank uses
  std::uint32_t objects = 1;   // that the mapping goes round
  std::uint32_t bindable = 0;  // ranks that can have CPUs of their own

  std::uint32_t slot_limit = unlimited;  // which --oversubscribe lifts
  std::uint32_t hard_limit = unlimited;  // max_slots
  std::uint32_t cpu_limit = unlimited;   // which overload-allowed lifts

  std::uint32_t limit() const { return std::min({slot_limit, hard_limit, cpu_limit}); }
};

using Measure = std::function<std::uint32_t(const Room&)>;

inline std::uint32_t everything(const Room&) { return unlimited; }

// The hosts of one program, while a component gives out its ranks. No room passes its limit.
class Rooms {
 public:
  Rooms(std::vector<Room> rooms, const Policy& policy);

  const std::vector<Room>& all() const { return rooms_; }

  // How many more ranks bring every room up to `level`.
  std::uint64_t space(const Measure& level) const;

  // The level that a program with no count fills.
  std::uint32_t usual_level(const Room& room) const;

  // Sets the program's size.
  void expect(std::uint64_t ranks);
  std::uint32_t size() const { return size_; }
  std::uint32_t waiting() const { return waiting_; }

  // Returns how many of `ranks` the room took.
  std::uint32_t give(std::size_t room, std::uint32_t ranks);

  // Goes round the rooms, giving each `step` ranks at a time until it reaches `level`.
  void deal(const Measure& level, const Measure& step);

  // Up to `level`, gives each rank to the room that is least above its `floor`.
  void even_out(const Measure& level, const Measure& floor);

  // Says which limit keeps the waiting ranks out, and how to lift it.
  Error refusal() const;
  Error refusal(const Room& room, std::uint64_t ranks, const std::string& host) const;

 private:
  std::vector<std::size_t> below(const Measure& level) const;
  Error explain(const std::vector<Room>& rooms, std::uint64_t ranks, std::string_view where) const;

  std::vector<Room> rooms_;
  const Policy* policy_;
  std::uint32_t size_ = 0;
  std::uint32_t waiting_ = 0;
};

}  // namespace bugle::rmaps
