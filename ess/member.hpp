#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "runtime/job/environment.hpp"
#include "runtime/job/ids.hpp"
#include "runtime/mca/settings.hpp"

namespace bugle::ess {

struct Identity {
  std::string job;
  Rank rank = 0;
  std::uint32_t size = 1;
  std::uint32_t local_rank = 0;  // among this job's ranks on this host
  std::uint32_t local_size = 1;
  std::uint32_t node_rank = 0;  // among the ranks of all jobs that its starter runs on this host
};

// This process as a member of a job, whoever started it. A failure is an Error.
class Member {
 public:
  // Leaves the job.
  virtual ~Member() = default;

  virtual const std::string& component() const = 0;
  virtual const Identity& identity() const = 0;
  virtual std::string host_of(Rank rank) = 0;
  virtual bool is_local(Rank rank) = 0;
  // The ranks on this host, this one included, in ascending order.
  virtual const std::vector<Rank>& neighbours() const = 0;

  // A value is any bytes. Other ranks can get it after the next fence.
  virtual void put(const std::string& key, const std::string& value) = 0;
  virtual void fence() = 0;
  virtual std::optional<std::string> get(Rank rank, const std::string& key) = 0;

  // Waits for every rank, and publishes nothing.
  virtual void barrier() = 0;

  [[noreturn]] virtual void abort(int status, const std::string& message) = 0;
};

// Selects the ess component and joins the job. Every rank must call it, and may wait for the rest.
std::unique_ptr<Member> join(const mca::Settings& settings, const Environment& environment);

struct Self {
  std::string component;
  Identity identity;
  std::string host;
};

// What join would find. It waits for other ranks only if the starter leaves no other way.
Self discover(const mca::Settings& settings, const Environment& environment);

}  // namespace bugle::ess
