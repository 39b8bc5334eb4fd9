#pragma once

#include <gtest/gtest.h>

#include <deque>
#include <map>
#include <random>
#include <set>
#include <tuple>

#include "daemon/overlay/allgather.hpp"

namespace bugle::overlay {

// Every daemon's place, in the order of their numbers, if each starts what its own tree says.
inline std::vector<BootTree> boot(std::uint32_t count, std::uint32_t fan_out) {
  std::vector<BootTree> trees{{root_daemon, root_daemon, count - 1, fan_out}};
  for (std::size_t next = 0; next < trees.size() && next < count; ++next) {
    const auto starter = trees[next];
    for (const auto& branch : starter.branches()) {
      trees.emplace_back(branch.first, starter.self(), branch.count - 1, fan_out);
    }
  }
  std::sort(trees.begin(), trees.end(),
            [](const auto& a, const auto& b) { return a.self() < b.self(); });
  return trees;
}

// What becomes of a call. A late one is given up on, and then succeeds after all.
enum class Calls { succeed, fail, succeed_late, vary };

// Real routers and allgathers in memory. Each link keeps its order, and a seed decides which of
// them delivers next.
class Simulation {
 public:
  class Node : public Network {
   public:
    Node(Simulation& world, const routed::Routing& routing, const BootTree& tree)
        : router(routing, tree, *this,
                 [this](DaemonId source, const wire::Message& message) {
                   enqueue(Lane::loop, router.self(), [=, this] { dispatch(source, message); });
                 }),
          world_(world) {}

    void dial(DaemonId neighbour) override {
      dialled.push_back(neighbour);
      auto fate = world_.calls_;
      if (fate == Calls::vary) fate = static_cast<Calls>(world_.below(3));
      if (fate != Calls::succeed) {
        enqueue(Lane::call, neighbour, [=, this] { router.on_unreachable(neighbour); });
      }
      if (fate != Calls::fail) enqueue(Lane::call, neighbour, [=, this] { connect(neighbour); });
    }

    bool linked(DaemonId neighbour) const override {
      return tcp_links_.contains(neighbour) || has_boot_link(neighbour);
    }

    void transmit(DaemonId neighbour, std::string_view head, std::string_view body) override {
      if (!tcp_links_.contains(neighbour)) return transmit_on_boot_link(neighbour, head, body);
      carry(Lane::tcp, neighbour, std::string(head).append(body));
    }

    void transmit_on_boot_link(DaemonId neighbour, std::string_view head,
                               std::string_view body) override {
      ASSERT_TRUE(has_boot_link(neighbour)) << router.self() << " to " << neighbour;
      carry(Lane::boot, neighbour, std::string(head).append(body));
    }

    Router router;
    Allgather allgather{router};
    std::map<DaemonId, std::vector<std::string>> notes;  // by source
    std::vector<DaemonId> dialled;

   private:
    enum class Lane { loop, call, boot, tcp };

    void enqueue(Lane lane, DaemonId to, std::function<void()> event) {
      world_.queues_[{static_cast<int>(lane), router.self(), to}].push_back(std::move(event));
    }

    void carry(Lane lane, DaemonId to, const std::string& frame) {
      enqueue(lane, to, [=, this] { world_[to].router.on_frame(frame); });
    }

    // One end knows of a link before the other does.
    void connect(DaemonId peer) {
      if (!tcp_links_.insert(peer).second) return;
      enqueue(Lane::tcp, peer, [=, this] { world_[peer].connect(router.self()); });
      router.on_linked(peer);
    }

    bool has_boot_link(DaemonId other) const {
      return other != router.self() &&
             (router.boot_tree().starter() == other ||
              world_[other].router.boot_tree().starter() == router.self());
    }

    void dispatch(DaemonId source, const wire::Message& message) {
      if (const auto* gather = std::get_if<wire::Gather>(&message)) {
        allgather.on_gather(source, *gather);
      } else if (const auto* gathered = std::get_if<wire::Gathered>(&message)) {
        allgather.on_gathered(*gathered);
      } else {
        notes[source].push_back(std::get<wire::Note>(message).text);
      }
    }

    Simulation& world_;
    std::set<DaemonId> tcp_links_;
  };

  Simulation(const std::string& component, std::uint32_t count, Calls calls, std::uint32_t seed)
      : calls_(calls), random_(seed) {
    const mca::Setting width{std::to_string(2 + below(4)), "test"};
    const routed::Routing routing({{"routed", {component, "test"}},
                                   {"routed_debruijn_degree", width},
                                   {"routed_radix_fan_out", width}},
                                  {.count = count});
    for (const auto& tree : boot(count, 1 + below(6))) nodes_.emplace_back(*this, routing, tree);
  }

  Node& operator[](DaemonId daemon) { return nodes_.at(daemon); }
  std::uint32_t size() const { return nodes_.size(); }
  std::uint32_t below(std::size_t limit) { return random_() % limit; }

  void run(std::uint32_t most_events) {
    for (; most_events > 0 && !queues_.empty(); --most_events) {
      const auto queue = std::next(queues_.begin(), below(queues_.size()));
      const auto event = std::move(queue->second.front());
      queue->second.pop_front();
      if (queue->second.empty()) queues_.erase(queue);
      event();
    }
  }

  void settle() {
    run(200'000);
    EXPECT_TRUE(queues_.empty()) << "the traffic never ends";
  }

 private:
  Calls calls_;
  std::mt19937 random_;
  std::deque<Node> nodes_;
  std::map<std::tuple<int, DaemonId, DaemonId>, std::deque<std::function<void()>>> queues_;
};

}  // namespace bugle::overlay
