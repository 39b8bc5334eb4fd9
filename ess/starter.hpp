#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "runtime/job/environment.hpp"
#include "runtime/job/ids.hpp"
#include "runtime/mca/framework.hpp"

namespace bugle::ess {

// What a starter says about this process. The ranks work out the rest among themselves.
struct Place {
  std::string job;
  Rank rank = 0;
  std::uint32_t size = 1;
  std::string host;
  std::vector<Rank> neighbours;              // ascending; empty if unknown
  std::function<std::string(Rank)> host_of;  // empty if unknown, and then so in every rank
  std::optional<std::uint32_t> node_rank;    // by default, the local rank

  // From a starter that gives these numbers, but not the neighbours.
  struct Seat {
    std::uint32_t local_rank;
    std::uint32_t local_size;
  };
  std::optional<Seat> seat;
};

// How the ranks of a job pass bytes. Destroying it leaves the job.
class Exchange {
 public:
  virtual ~Exchange() = default;

  // Called by every rank as it joins, before anything else.
  virtual void meet() {}
  virtual void barrier() = 0;

  // A barrier, after which any rank can fetch these bytes. Rounds count from 0.
  virtual void share(std::uint32_t round, const std::string& bytes) = 0;
  virtual std::string fetch(std::uint32_t round, Rank rank) = 0;

  // Ends the other ranks. The caller then exits.
  virtual void abort(int status, const std::string& message) = 0;
};

struct Start {
  Place place;
  std::unique_ptr<Exchange> exchange;  // a job of one rank needs none
};

// What an ess component offers: the step that contacts the starter, and that waits for no rank.
using Starter = Start (*)(const mca::Settings&, const Environment&);

struct Context {
  Environment environment;
};

inline const mca::Framework<Starter, Context> framework{
    "ess", "How a process finds its job, its rank and its peers, whoever started it."};

inline mca::Offer<Starter> offer(Starter starter) { return std::make_unique<Starter>(starter); }

}  // namespace bugle::ess
