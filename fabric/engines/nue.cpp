// Routes any fabric without credit loops, on any number of lanes, by searching for paths inside
// each lane's complete channel dependency graph (Domke, Hoefler and Matsuoka, HPDC 2016).

#include <algorithm>
#include <array>
#include <optional>

#include "fabric/engines/bundles.hpp"
#include "fabric/engines/engine.hpp"
#include "fabric/engines/levels.hpp"
#include "fabric/engines/search.hpp"
#include "fabric/engines/vital_turns.hpp"
#include "runtime/mca/parameter.hpp"

namespace bugle::fabric {
namespace {

const mca::Parameter<std::uint32_t> most_lanes{"fabric_nue_vls", 1,
                                               "The most virtual lanes to use, as --vls sets it.",
                                               mca::Range{1, max_lanes}};
const mca::Parameter<bool> include_switches{
    "fabric_nue_include_switches", true,
    "Keep the routes to switches free of credit loops too. If not, they take any shortest path."};
const mca::Parameter<std::uint32_t> effort{
    "fabric_nue_searches", 500,
    "About how many path searches to spend on the hosts. More balance a large fabric better.",
    mca::Range{1, 1'000'000}};

struct Options {
  std::uint32_t lanes;
  bool includes_switches;
  std::size_t searches;
};

// What the paths on one lane keep to.
struct Rules {
  SpanningTree tree;
  TurnSet turns;
  bool detours = false;
};

class Router {
 public:
  Router(const Fabric& fabric, const Options& options, std::vector<Lane> lane_of)
      : fabric_(fabric),
        options_(options),
        lane_of_(std::move(lane_of)),
        levels_(find_levels(fabric)),
        index_(fabric),
        loads_(fabric),
        search_(fabric, index_, loads_),
        routes_{Tables(fabric), LaneMap(fabric), options.includes_switches} {}

  Routes route(const Progress& progress) && {
    shared_rules_ = rules_for_a_tree();
    const auto bundles =
        bundle_destinations(fabric_, options_.searches, options_.includes_switches);
    // What is left of the searches routes each bundle again, now that the others' loads are known.
    constexpr std::size_t most_passes = 4;
    const auto passes =
        std::clamp<std::size_t>(2 * options_.searches / (bundles.size() + 1), 1, most_passes);
    std::vector<Paths> earlier(passes > 1 ? bundles.size() : 0);
    for (std::size_t step = 0; step < passes * bundles.size(); ++step) {
      const auto number = step % bundles.size();
      const bool again = step != number;
      if (again) withdraw(bundles[number], earlier[number]);
      const Paths& paths = route(bundles[number], !again && bundles[number].round == 0);
      if (passes > 1) earlier[number] = paths;
      progress(step + 1, passes * bundles.size());
    }
    if (!options_.includes_switches) route_switches_unchecked();
    return std::move(routes_);
  }

 private:
  SpanningTree tree_for(std::span<const SwitchId> targets) const {
    return {fabric_, choose_root(fabric_, targets, levels_.of_switch), levels_.of_switch};
  }

  // On most fat trees, one order of the switches leaves all hosts their shortest paths.
  std::optional<Rules> rules_for_a_tree() {
    if (!levels_.is_tree()) return std::nullopt;
    const auto targets = switches_with_hosts(fabric_);
    auto tree = tree_for(targets);
    auto turns = TurnSet::in_order(fabric_, index_, tree);
    for (const SwitchId target : targets) {
      const auto hops = hops_of(fabric_, search_.find({target}, tree, turns));
      const auto least = distances_from(fabric_, target);
      if (std::ranges::any_of(targets, [&](auto id) { return hops[id] > least[id]; }))
        return std::nullopt;
    }
    return Rules{std::move(tree), std::move(turns)};
  }

  Rules rules_for(Lane lane) const {
    std::vector<SwitchId> targets, with_hosts;
    for (const SwitchId id : fabric_.switch_ids()) {
      if (lane_of_[id] != lane) continue;
      targets.push_back(id);
      if (fabric_.host_counts()[id] > 0) with_hosts.push_back(id);
    }
    auto tree = tree_for(with_hosts.empty() ? targets : with_hosts);
    auto turns = TurnSet::escape_paths(fabric_, index_, tree, targets);
    // Where turns are scarce, the shortest of the paths that are left crowd into a few channels.
    constexpr double scarce = 0.02;
    const bool detours = admit_vital_turns(fabric_, index_, tree, with_hosts, turns) > scarce;
    return {std::move(tree), std::move(turns), detours};
  }

  Rules& rules_toward(SwitchId target) {
    if (shared_rules_) return *shared_rules_;
    auto& rules = rules_[lane_of_[target]];
    if (!rules) rules = rules_for(lane_of_[target]);
    return *rules;
  }

  const Paths& route(const Bundle& bundle, bool thrifty) {
    Rules& rules = rules_toward(bundle.target);
    const double lids = bundle.host_lids;
    const Paths& paths =
        search_.find({bundle.target, lids, rules.detours, thrifty}, rules.tree, rules.turns);
    add_routes(fabric_, paths, lids, loads_);
    for (const auto index : bundle.destinations) {
      write_ports(fabric_, paths, fabric_.destinations()[index], routes_.tables.toward(index));
      routes_.lanes.by_destination[index] = lane_of_[bundle.target];
    }
    return paths;
  }

  void withdraw(const Bundle& bundle, const Paths& paths) {
    add_routes(fabric_, paths, -1.0 * bundle.host_lids, loads_);
    loads_.look_for_peak();
  }

  void route_switches_unchecked() {
    const auto tree = tree_for(switches_with_hosts(fabric_));
    auto turns = TurnSet::unchecked(fabric_, index_);
    for (std::size_t index = 0; index < fabric_.destinations().size(); ++index) {
      const Destination& destination = fabric_.destinations()[index];
      if (destination.is_host()) continue;
      write_ports(fabric_, search_.find({destination.at, 0}, tree, turns), destination,
                  routes_.tables.toward(index));
    }
  }

  const Fabric& fabric_;
  const Options options_;
  const std::vector<Lane> lane_of_;  // by switch, for the destinations there
  const Levels levels_;
  const TurnIndex index_;
  Loads loads_;
  Search search_;
  std::optional<Rules> shared_rules_;
  std::array<std::optional<Rules>, max_lanes> rules_;
  Routes routes_;
};

class Nue : public Engine {
 public:
  Nue(const Context& context, const Options& options) : context_(context), options_(options) {}

  Routes route(const Progress& progress) const override {
    const Fabric& fabric = *context_.fabric;
    auto lane_of = options_.lanes > 1 ? context_.partition(fabric, options_.lanes)
                                      : std::vector<Lane>(fabric.size());
    return Router(fabric, options_, std::move(lane_of)).route(progress);
  }

 private:
  Context context_;
  Options options_;
};

mca::Offer<Engine> open(const mca::Settings& settings, const Context& context) {
  return std::make_unique<Nue>(
      context, Options{most_lanes(settings), include_switches(settings), effort(settings)});
}

const mca::Component component{framework, "nue", 40, "Any fabric, on any number of lanes.", &open};

}  // namespace
}  // namespace bugle::fabric
