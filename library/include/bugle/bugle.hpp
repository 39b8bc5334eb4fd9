#pragma once

#include <bugle/transport.hpp>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace bugle {

// A send or a receive under way. Its buffer must outlive it, and it must not outlive the World.
class [[nodiscard]] Request {
 public:
  Request(Request&&) noexcept;
  Request& operator=(Request&&) noexcept;
  // Waits for a send, and cancels a receive that no message has matched.
  ~Request();

  // Moves messages along, and tells whether wait would return at once.
  bool test();
  Envelope wait();

 private:
  friend class World;
  struct State;
  explicit Request(std::unique_ptr<State> state);
  std::unique_ptr<State> state_;
};

// This process as one rank of a job, whoever started it: bugle, srun, mpirun, Hydra or nobody.
//
// Create one, after main has started, and call it from one thread at a time. A failure throws a
// std::runtime_error whose message names the cause.
class World {
 public:
  // Joins the job. Every rank must, and may wait here for the others.
  World();
  // Leaves the job. It waits for the others only if the endpoint is open. Launchers take an exit
  // without this for a failure.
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

  // Every rank must call it, or make the first of the calls below, which do. It includes a fence.
  void open_endpoint();
  std::string transport();  // such as "hfi" or "ofi (shm)"; the same in every rank

  // Tags are 0 or more. Messages from one rank that match one receive arrive in order.
  // It returns when `data` may be reused, which may be only once `to` has started the receive.
  void send(int to, int tag, const void* data, std::size_t size);
  // `from` may be any_source, and `tag` any_tag.
  Envelope receive(int from, int tag, void* data, std::size_t capacity);
  Request start_send(int to, int tag, const void* data, std::size_t size);
  Request start_receive(int from, int tag, void* data, std::size_t capacity);

  // Throws if the adapter has failed. Calls that wait do this by themselves.
  void check_endpoint();
  // Nothing under another transport, where switching interrupts does nothing either.
  std::optional<HfiContext> hfi();
  void set_receive_interrupts(bool on);

  // Prints `message`, ends every rank, and exits with `status`.
  [[noreturn]] void abort(int status, const std::string& message = "");

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace bugle
