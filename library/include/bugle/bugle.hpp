#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace bugle {

// This process as one rank of a job, whoever started it: bugle, srun, mpirun, Hydra or nobody.
//
// Create one, after main has started, and call it from one thread at a time. A failure throws a
// std::runtime_error whose message names the cause.
class World {
 public:
  // Joins the job. Every rank must, and may wait here for the others.
  World();
  // Leaves the job, without waiting. Launchers take an exit without this for a failure.
  ~World();
  World(const World&) = delete;
  World& operator=(const World&) = delete;

  const std::string& job() const;  // the same in all of its ranks
  const std::string& ess() const;  // the component that found the job, such as "pmix"

  int rank() const;  // from 0 to size() - 1
  int size() const;
  int local_rank() const;  // this rank's place in neighbours()
  int local_size() const;
  int node_rank() const;  // among the ranks of all jobs that its starter runs on this host

  std::string host() const;
  std::string host_of(int rank) const;
  bool is_local(int rank) const;
  std::vector<int> neighbours() const;  // the ranks on this host, this one too, ascending

  // Keys and values are any bytes. Each rank has keys of its own, and a later put replaces a value.
  void put(const std::string& key, const std::string& value);
  // Waits for every rank to call it, and publishes what each has put.
  void fence();
  // What `rank` had put by the last fence, or nothing. It never waits for that rank.
  std::optional<std::string> get(int rank, const std::string& key) const;

  // Waits for every rank to call it, and publishes nothing.
  void barrier();

  // Prints `message`, ends every rank, and exits with `status`.
  [[noreturn]] void abort(int status, const std::string& message = "");

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace bugle
