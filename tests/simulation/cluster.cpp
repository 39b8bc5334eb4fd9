#include "tests/simulation/cluster.hpp"

#include <algorithm>

namespace bugle::simulation {
namespace {

constexpr Time patience_before_tunnelling = 250ms;
constexpr std::size_t sealing_bytes = 36;

}  // namespace

std::vector<overlay::BootTree> boot_trees(std::uint32_t count, std::uint32_t fan_out) {
  std::vector<overlay::BootTree> trees{{root_daemon, root_daemon, count - 1, fan_out}};
  for (std::size_t next = 0; next < trees.size() && next < count; ++next) {
    const auto starter = trees[next];
    for (const auto& branch : starter.branches()) {
      trees.emplace_back(branch.first, starter.self(), branch.count - 1, fan_out);
    }
  }
  std::ranges::sort(trees, {}, &overlay::BootTree::self);
  return trees;
}

Host::Host(Cluster& cluster, const routed::Routing& routing, const overlay::BootTree& tree)
    : router(routing, tree, *this,
             [this](DaemonId source, wire::Message message) {
               after({}, [this, source, message = std::move(message)]() mutable {
                 dispatch(source, std::move(message));
               });
             }),
      cluster_(cluster) {}

void Host::dispatch(DaemonId source, wire::Message message) {
  if (const auto* gather = std::get_if<wire::Gather>(&message)) {
    allgather.on_gather(source, *gather);
  } else if (auto* gathered = std::get_if<wire::Gathered>(&message)) {
    allgather.on_gathered(std::move(*gathered));
  } else {
    on_message(source, std::move(message));
  }
}

Traffic Host::traffic() const {
  auto traffic = traffic_;
  traffic.links =
      tcp_links_.size() + router.boot_tree().branches().size() + (self() == root_daemon ? 0 : 1);
  return traffic;
}

void Host::spend(Time work) {
  spent_ += work;
  now_ = cluster_.finish_work(now_, work);
}

void Host::at(Time time, Task task) {
  cluster_.schedule(time, [this, time, task = std::move(task)] {
    if (!is_up()) return;
    now_ = std::max(now_, time);
    task();
  });
}

void Host::stop(Time unnoticed) {
  is_up_ = false;
  const auto close = [&](Lane lane, DaemonId peer) {
    auto& other = cluster_[peer];
    other.at(arrival(lane, peer) + unnoticed,
             [this, &other, lane] { other.on_closed(self(), lane == Lane::boot); });
  };
  if (self() != root_daemon) close(Lane::boot, router.boot_tree().starter());
  for (const auto& branch : router.boot_tree().branches()) close(Lane::boot, branch.first);
  for (const auto peer : tcp_links_) close(Lane::tcp, peer);
}

void Host::dial(DaemonId neighbour) {
  dialled.push_back(neighbour);
  if (tcp_links_.contains(neighbour)) return;
  after(patience_before_tunnelling, [this, neighbour] {
    if (!tcp_links_.contains(neighbour)) router.on_unreachable(neighbour);
  });
  const auto& conditions = cluster_.conditions_;
  auto fate = conditions.calls;
  if (fate == Calls::vary) fate = static_cast<Calls>(cluster_.below(3));
  if (fate == Calls::fail) return;
  // One round trip for TCP and one for the greetings.
  auto delay = 4 * (conditions.latency + cluster_.up_to(conditions.jitter));
  if (fate == Calls::succeed_late) delay += patience_before_tunnelling;
  after(delay, [this, neighbour] {
    if (cluster_[neighbour].is_up()) connect(neighbour);
  });
}

// One end knows of a link before the other does.
void Host::connect(DaemonId peer) {
  if (!tcp_links_.insert(peer).second) return;
  spend(cluster_.conditions_.per_link);
  auto& other = cluster_[peer];
  other.at(arrival(Lane::tcp, peer), [this, &other] { other.connect(self()); });
  router.on_linked(peer);
}

bool Host::has_boot_link(DaemonId other) const {
  return other != self() && (router.boot_tree().starter() == other ||
                             cluster_[other].router.boot_tree().starter() == self());
}

bool Host::linked(DaemonId neighbour) const {
  return tcp_links_.contains(neighbour) || has_boot_link(neighbour);
}

void Host::transmit(DaemonId neighbour, std::string_view head, std::string_view body) {
  if (!tcp_links_.contains(neighbour)) return transmit_on_boot_link(neighbour, head, body);
  carry(Lane::tcp, neighbour, head, body);
}

void Host::transmit_on_boot_link(DaemonId neighbour, std::string_view head, std::string_view body) {
  if (!has_boot_link(neighbour)) throw std::logic_error("there is no such boot link");
  carry(Lane::boot, neighbour, head, body);
}

// A frame in a tunnel is passed on whole, as its head.
void Host::carry(Lane lane, DaemonId to, std::string_view head, std::string_view body) {
  auto frame = std::string(head).append(body);
  auto bytes = body.empty() ? arriving_bytes_ : frame.size() + sealing_bytes;
  if (!body.empty() && cluster_.left_out) {
    bytes += cluster_.left_out(self(), overlay::Router::message_of(frame));
  }
  count_frame(bytes);
  auto& other = cluster_[to];
  other.at(arrival(lane, to), [&other, bytes, frame = std::move(frame)] {
    other.count_frame(other.arriving_bytes_ = bytes);
    other.router.on_frame(frame);
  });
}

void Host::count_frame(std::size_t bytes) {
  ++traffic_.messages;
  traffic_.bytes += bytes;
  const auto& conditions = cluster_.conditions_;
  spend(conditions.per_frame + conditions.per_kilobyte * static_cast<Time::rep>(bytes) / 1000);
}

Time Host::arrival(Lane lane, DaemonId to) {
  const auto& conditions = cluster_.conditions_;
  auto& last = last_arrivals_[{lane, to}];
  return last = std::max(last, now_ + conditions.latency + cluster_.up_to(conditions.jitter));
}

Cluster::Cluster(const mca::Settings& settings, std::uint32_t count, std::uint32_t fan_out,
                 const Conditions& conditions, std::uint32_t seed)
    : conditions_(conditions), random_(seed) {
  const routed::Routing routing(settings, {.count = count});
  for (const auto& tree : boot_trees(count, fan_out)) hosts_.emplace_back(*this, routing, tree);
  for (std::uint32_t core = 0; core < conditions.shared_cores; ++core) cores_free_at_.emplace();
}

bool Cluster::run(std::uint64_t most_events) {
  for (; most_events > 0 && !events_.empty(); --most_events) {
    events_.extract(events_.begin()).mapped()();
  }
  return events_.empty();
}

Time Cluster::finish_work(Time ready, Time work) {
  if (cores_free_at_.empty()) return ready + work;
  const auto end = std::max(ready, cores_free_at_.top()) + work;
  cores_free_at_.pop();
  cores_free_at_.push(end);
  return end;
}

}  // namespace bugle::simulation
