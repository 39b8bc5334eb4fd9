#include "launcher/ras/allocation.hpp"

#include <algorithm>
#include <unordered_map>

#include "launcher/ras/framework.hpp"
#include "launcher/ras/roster.hpp"
#include "runtime/error.hpp"

namespace bugle::ras {
namespace {

// What the mentions of one host add up to.
struct Tally {
  HostIndex host = 0;
  std::uint32_t mentions = 0;
  std::uint32_t bare = 0;   // mentions that state no slots
  std::uint64_t slots = 0;  // with one for each bare mention
  std::uint64_t max_slots = 0;
  bool has_max_slots = false;
  bool listed = false;

  void add(const Mention& mention) {
    ++mentions;
    if (!mention.slots) ++bare;
    slots += mention.slots.value_or(1);
    max_slots += mention.max_slots.value_or(mention.slots.value_or(1));
    has_max_slots |= mention.max_slots.has_value();
    listed |= mention.listed;
  }

  bool repeated_bare() const { return bare > 0 && mentions > 1; }
};

Share share_of(const Tally& tally, bool mentions_count, const Roster& roster) {
  if (tally.bare > 0 && !mentions_count) return {.host = tally.host, .listed = tally.listed};
  if (tally.max_slots > max_ranks_per_host) {
    throw bad_input("the slots of the host {} add up to {}, past the limit of {}",
                    roster[tally.host].name, tally.max_slots, max_ranks_per_host);
  }
  Share share{.host = tally.host, .slots = static_cast<std::uint32_t>(tally.slots)};
  if (tally.has_max_slots) share.max_slots = static_cast<std::uint32_t>(tally.max_slots);
  return share;
}

AppHosts add_up(const Mentions& mentions, const Roster& roster) {
  AppHosts hosts;
  std::vector<Tally> tallies;
  std::unordered_map<HostIndex, std::size_t> places;
  for (const auto& mention : mentions) {
    const HostIndex host = roster.index_of(mention.host);
    const auto [place, fresh] = places.try_emplace(host, tallies.size());
    if (fresh) tallies.push_back({host});
    tallies[place->second].add(mention);
    hosts.sequence.push_back(host);
    if (hosts.runs.empty() || hosts.runs.back().host != host) hosts.runs.push_back({host});
    hosts.runs.back().slots += mention.slots.value_or(1);
  }
  // Whoever repeats a host is counting slots by mentions, for the other hosts too.
  const bool mentions_count = std::ranges::any_of(tallies, &Tally::repeated_bare);
  for (const auto& tally : tallies) hosts.shares.push_back(share_of(tally, mentions_count, roster));
  return hosts;
}

std::optional<std::uint32_t> tighter(std::optional<std::uint32_t> a,
                                     std::optional<std::uint32_t> b) {
  if (a && b) return std::min(a, b);
  return a ? a : b;
}

// The chosen hosts, within the limits of the pool. Either may be empty, and then has no say.
AppHosts narrow(const AppHosts& pool, std::string_view pool_name, AppHosts chosen,
                const Roster& roster) {
  if (chosen.shares.empty()) return pool;
  if (pool.shares.empty()) return chosen;
  std::unordered_map<HostIndex, const Share*> offered;
  for (const auto& share : pool.shares) offered[share.host] = &share;
  for (auto& share : chosen.shares) {
    const auto found = offered.find(share.host);
    if (found == offered.end()) {
      throw bad_input("the host {} is not in {}; choose among the hosts there",
                      roster[share.host].name, pool_name);
    }
    share.slots = tighter(share.slots, found->second->slots);
    share.max_slots = tighter(share.max_slots, found->second->max_slots);
  }
  return chosen;
}

// Programs often share their hosts, and a file that is a pipe can be read only once.
using Readings = std::map<std::vector<std::string>, Mentions>;

struct Named {
  Readings files;
  Readings lists;
  Mentions this_host{{.host = {"localhost"}}};  // for a program that is given none
};

struct Offered {
  std::string component;
  std::string description;
  Mentions hosts;
  Terms terms;
};

Offered ask_component(const mca::Settings& settings, const Context& context) {
  const auto selected = framework.select(settings, context);
  return {selected.name, fmt::format("the allocation (ras {})", selected.name),
          selected.module->grant(), selected.module->terms()};
}

Named read_named(const std::vector<HostSources>& apps) {
  Named named;
  for (const auto& [lists, files, is_its_own] : apps) {
    if (!named.files.contains(files)) named.files[files] = read_host_files(files);
    if (!named.lists.contains(lists)) named.lists[lists] = parse_host_lists(lists);
  }
  return named;
}

Roster roster_of(const Offered& offered, const Named& named, Resolve resolve) {
  std::vector<const Mentions*> sources{&offered.hosts, &named.this_host};
  for (const Readings* readings : {&named.files, &named.lists}) {
    for (const auto& reading : *readings) sources.push_back(&reading.second);
  }
  return {sources, offered.terms, resolve};
}

std::vector<AppHosts> hosts_of_each(const std::vector<HostSources>& apps, const Offered& offered,
                                    const Named& named, const Roster& roster) {
  const AppHosts pool = add_up(offered.hosts, roster);
  std::unordered_map<HostIndex, std::uint32_t> typed_slots;
  std::vector<AppHosts> chosen;
  for (const auto& [lists, files, is_its_own] : apps) {
    AppHosts listed = add_up(named.lists.at(lists), roster);
    for (auto& share : listed.shares) {
      if (is_its_own && share.slots) share.slots = typed_slots[share.host] += *share.slots;
    }
    auto hosts = narrow(pool, offered.description, add_up(named.files.at(files), roster), roster);
    hosts = narrow(hosts, files.empty() ? offered.description : "the host file " + files.front(),
                   std::move(listed), roster);
    chosen.push_back(hosts.shares.empty() ? add_up(named.this_host, roster) : std::move(hosts));
  }
  return chosen;
}

}  // namespace

Allocation allocate(const std::vector<HostSources>& apps, const mca::Settings& settings,
                    const Environment& environment, Resolve resolve,
                    std::optional<Mentions> running) {
  const bool hosts_named = !std::ranges::all_of(apps, &HostSources::empty);
  const auto offered =
      running
          ? Offered{"dvm", "the list of standing daemons", std::move(*running), {.may_be_here = 0}}
          : ask_component(settings, {&environment, hosts_named});
  const Named named = read_named(apps);
  const Roster roster = roster_of(offered, named, resolve);
  const Terms& terms = offered.terms;
  Allocation allocation{.component = offered.component, .task_cpus = terms.task_cpus};
  allocation.apps = hosts_of_each(apps, offered, named, roster);
  roster.keep_used(allocation);
  if (terms.launcher_is_confined && allocation.this_host) {
    allocation.hosts[*allocation.this_host].name = terms.this_host;
    allocation.this_host.reset();
  }
  if (allocation.hosts.size() > max_hosts) {
    throw bad_input("the programs have more hosts in all than the limit of {}", max_hosts);
  }
  return allocation;
}

}  // namespace bugle::ras
