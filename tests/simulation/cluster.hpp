#pragma once

#include <chrono>
#include <deque>
#include <functional>
#include <map>
#include <queue>
#include <random>
#include <set>

#include "daemon/overlay/allgather.hpp"

namespace bugle::simulation {

using namespace std::chrono_literals;
using Time = std::chrono::nanoseconds;
using Task = std::function<void()>;

// Every daemon's place, in the order of their numbers, if each starts what its own tree says.
std::vector<overlay::BootTree> boot_trees(std::uint32_t count, std::uint32_t fan_out);

// What becomes of a call. A late one is given up on, and then succeeds after all.
enum class Calls { succeed, fail, succeed_late, vary };

struct Conditions {
  Calls calls = Calls::succeed;
  Time latency = 50us;
  Time jitter = 20us;  // at most; a link keeps its order all the same
  // A daemon's processor time, at each end.
  Time per_frame = 15us;
  Time per_kilobyte = 2100ns;
  Time per_link = 150us;
  std::uint32_t shared_cores = 0;  // by all hosts; with none, each daemon has its own
};

struct Traffic {
  std::uint64_t links = 0;
  std::uint64_t messages = 0;  // sent, received and tunnelled
  std::uint64_t bytes = 0;
};

class Cluster;

// A real router and allgather on one thread. It stands in for Mesh and os::Loop.
class Host : public overlay::Network {
 public:
  Host(Cluster& cluster, const routed::Routing& routing, const overlay::BootTree& tree);

  DaemonId self() const { return router.self(); }
  bool is_up() const { return is_up_; }
  bool has_boot_link(DaemonId other) const;
  Time now() const { return now_; }
  Time processor_time() const { return spent_; }
  Traffic traffic() const;

  void spend(Time work);
  void after(Time delay, Task task) { at(now_ + delay, std::move(task)); }
  void at(Time time, Task task);
  // The neighbours find their links closed once `unnoticed` has passed.
  void stop(Time unnoticed = {});

  void dial(DaemonId neighbour) override;
  bool linked(DaemonId neighbour) const override;
  void transmit(DaemonId neighbour, std::string_view head, std::string_view body) override;
  void transmit_on_boot_link(DaemonId neighbour, std::string_view head,
                             std::string_view body) override;

  overlay::Router router;
  overlay::Allgather allgather{router};
  overlay::Router::Deliver on_message;  // all but the allgather's
  std::function<void(DaemonId neighbour, bool is_boot_link)> on_closed = [](DaemonId, bool) {};
  std::vector<DaemonId> dialled;

 private:
  enum class Lane { boot, tcp };

  void dispatch(DaemonId source, wire::Message message);
  void connect(DaemonId peer);
  void carry(Lane lane, DaemonId to, std::string_view head, std::string_view body);
  void count_frame(std::size_t bytes);
  Time arrival(Lane lane, DaemonId to);

  Cluster& cluster_;
  Time now_{};  // ahead of the cluster's while there is work in hand
  Time spent_{};
  bool is_up_ = true;
  std::set<DaemonId> tcp_links_;
  std::map<std::pair<Lane, DaemonId>, Time> last_arrivals_;
  std::size_t arriving_bytes_ = 0;
  Traffic traffic_;
};

// Hosts on a simulated network and clock. The seed decides everything that is left to chance.
class Cluster {
 public:
  Cluster(const mca::Settings& settings, std::uint32_t count, std::uint32_t fan_out,
          const Conditions& conditions, std::uint32_t seed);

  Host& operator[](DaemonId daemon) { return hosts_.at(daemon); }
  std::uint32_t size() const { return hosts_.size(); }
  std::uint32_t below(std::size_t limit) { return random_() % limit; }
  Time up_to(Time most) { return Time(random_() % (most.count() + 1)); }

  // Returns whether nothing is left to happen.
  bool run(std::uint64_t most_events);

  // A message may stand in for a larger one, too large to copy to every host. This gives the bytes
  // that it leaves out, which are counted and paid for.
  std::function<std::size_t(DaemonId sender, const wire::Message&)> left_out;

 private:
  friend Host;

  void schedule(Time time, Task task) { events_.emplace(time, std::move(task)); }
  Time finish_work(Time ready, Time work);

  Conditions conditions_;
  std::mt19937_64 random_;
  std::deque<Host> hosts_;
  std::multimap<Time, Task> events_;  // those of one time stay in order
  std::priority_queue<Time, std::vector<Time>, std::greater<>> cores_free_at_;
};

}  // namespace bugle::simulation
