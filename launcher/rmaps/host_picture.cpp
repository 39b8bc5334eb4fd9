#include "launcher/rmaps/host_picture.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <map>
#include <vector>

#include "runtime/text/words.hpp"

namespace bugle::rmaps {
namespace {

constexpr std::size_t longest_list = 24;
constexpr std::size_t widest_row = 80;

struct Core {
  std::string label;  // its ranks, thread by thread where those differ; empty if it is idle
  bool overloaded = false;
  bool operator==(const Core&) const = default;
};

// Neighbouring cores of one package and one NUMA node.
struct Row {
  std::size_t package;
  std::size_t numa;
  std::size_t first;
  std::size_t count;
};

std::string list_of(std::span<const Rank> ranks) {
  std::string list = text::format_ranges(ranks);
  if (list.size() <= longest_list || ranks.size() < 5) return list;
  return fmt::format("{},{},..,{} ({})", ranks[0], ranks[1], ranks.back(), ranks.size());
}

struct Use {
  std::vector<Rank> ranks;
  double load = 0;  // each rank counts as one, spread over its CPUs
};

Core core_from(const CpuSet& cpus, std::map<std::uint32_t, Use>& uses) {
  Core core;
  std::vector<std::string> threads;
  for (const std::uint32_t cpu : cpus) {
    const Use& use = uses[cpu];
    threads.push_back(use.ranks.empty() ? "." : list_of(use.ranks));
    core.overloaded = core.overloaded || use.load > 1.001;
  }
  if (std::ranges::count(threads, threads.front()) == std::ssize(threads)) threads.resize(1);
  core.label = fmt::format("{}{}", fmt::join(threads, "|"), core.overloaded ? "!" : "");
  if (core.label == ".") core.label.clear();
  return core;
}

std::vector<Core> cores_of(const Topology& topology, const Layout& layout,
                           std::span<const Rank> ranks) {
  std::map<std::uint32_t, Use> uses;
  for (std::size_t seat = 0; seat < ranks.size(); ++seat) {
    const CpuSet& cpus = layout.seats[seat].cpus;
    for (const std::uint32_t cpu : cpus) {
      Use& use = uses[cpu];
      use.ranks.push_back(ranks[seat]);
      use.load += 1.0 / static_cast<double>(cpus.size());
    }
  }
  std::vector<Core> cores;
  for (const CpuSet& cpus : topology.objects(Level::core)) cores.push_back(core_from(cpus, uses));
  return cores;
}

std::size_t holder_of(const Topology& topology, Level level, std::size_t core) {
  const auto& objects = topology.objects(level);
  const std::uint32_t cpu = topology.objects(Level::core)[core].front();
  return std::ranges::find_if(
             objects, [&](const CpuSet& cpus) { return std::ranges::binary_search(cpus, cpu); }) -
         objects.begin();
}

std::vector<Row> rows_of(const Topology& topology, std::size_t cell_width) {
  const std::size_t most = std::bit_floor(std::max<std::size_t>(widest_row / cell_width, 1));
  std::vector<Row> rows;
  for (std::size_t core = 0; core < topology.objects(Level::core).size(); ++core) {
    const Row next{holder_of(topology, Level::package, core),
                   holder_of(topology, Level::numa, core), core, 1};
    const bool continues = !rows.empty() && rows.back().package == next.package &&
                           rows.back().numa == next.numa && rows.back().count < most;
    continues ? void(++rows.back().count) : rows.push_back(next);
  }
  return rows;
}

// Calls `visit(core, count)` for each stretch of cores with the same ranks.
template <class Visit>
void for_each_stretch(std::span<const Core> cores, const Visit& visit) {
  for (auto first = cores.begin(); first != cores.end();) {
    const auto end =
        std::find_if(first, cores.end(), [&](const Core& core) { return core != *first; });
    visit(*first, static_cast<std::size_t>(end - first));
    first = end;
  }
}

// The narrowest cell with which every label fits in its brackets.
std::size_t cell_width(std::span<const Core> cores) {
  std::size_t width = 3;
  for_each_stretch(cores, [&](const Core& core, std::size_t count) {
    width = std::max(width, (core.label.size() + 2 + count - 1) / count);
  });
  return width;
}

std::string draw_cores(std::span<const Core> cores, std::size_t width) {
  std::string line;
  for_each_stretch(cores, [&](const Core& core, std::size_t count) {
    if (!core.label.empty()) line += fmt::format("[{:<{}}]", core.label, count * width - 2);
    while (core.label.empty() && count-- > 0) line += fmt::format(" {:<{}}", '.', width - 1);
  });
  return line.erase(line.find_last_not_of(' ') + 1);
}

std::string draw_rows(const Topology& topology, std::span<const Core> cores) {
  std::size_t width = cell_width(cores);
  const std::vector<Row> rows = rows_of(topology, width);
  for (const Row& row : rows)
    width = std::max(width, cell_width(cores.subspan(row.first, row.count)));

  const std::size_t numa_nodes = topology.objects(Level::numa).size();
  const bool shows_numa = numa_nodes > topology.objects(Level::package).size();
  const auto digits = [](std::size_t count) { return std::to_string(count - 1).size(); };
  std::string picture;
  for (const Row& row : rows) {
    const std::size_t last = row.first + row.count - 1;
    picture += fmt::format(
        "  package {:<{}}{}  cores {:<{}}  {}\n", row.package,
        digits(topology.objects(Level::package).size()),
        shows_numa ? fmt::format("  numa {:<{}}", row.numa, digits(numa_nodes)) : "",
        row.count == 1 ? std::to_string(last) : fmt::format("{}-{}", row.first, last),
        2 * digits(cores.size()) + 1, draw_cores(cores.subspan(row.first, row.count), width));
  }
  return picture;
}

std::string heading(const Layout& layout, std::span<const Core> cores,
                    std::span<const Rank> ranks) {
  std::vector<Rank> unbound;
  for (std::size_t seat = 0; seat < ranks.size(); ++seat) {
    if (layout.seats[seat].cpus.empty()) unbound.push_back(ranks[seat]);
  }
  const auto idle = std::ranges::count(cores, Core{});
  const auto overloaded = std::ranges::count(cores, true, &Core::overloaded);
  std::string line = fmt::format("{} on {} core{}", describe_ranks(ranks), cores.size(),
                                 cores.size() == 1 ? "" : "s");
  if (unbound.empty() && idle > 0) line += fmt::format(", {} idle", idle);
  if (overloaded > 0) line += fmt::format(", {} overloaded (!)", overloaded);
  if (unbound.size() == ranks.size()) {
    line += ", unbound";
  } else if (!unbound.empty()) {
    line += fmt::format(", {} unbound", describe_ranks(unbound));
  }
  return layout.oversubscribed ? line + ", oversubscribed" : line;
}

std::string draw_hfi_units(const Layout& layout, std::span<const Rank> ranks) {
  std::map<std::string, std::vector<Rank>> ranks_by_units;
  for (std::size_t seat = 0; seat < ranks.size(); ++seat) {
    const auto units = value_of(layout.seats[seat].variables, "BUGLE_HFI_UNITS");
    if (!units.empty()) ranks_by_units[units].push_back(ranks[seat]);
  }
  std::string lines;
  for (const auto& [units, users] : ranks_by_units) {
    const auto comma = units.find(',');
    const auto others = comma == std::string::npos ? "" : " (else " + units.substr(comma + 1) + ')';
    lines += fmt::format("  HFI {}{}: {}\n", units.substr(0, comma), others, describe_ranks(users));
  }
  return lines;
}

std::string draw_gpus(const Layout& layout, std::span<const Rank> ranks) {
  std::map<std::string, std::vector<Rank>> ranks_by_gpus;
  for (std::size_t seat = 0; seat < ranks.size(); ++seat) {
    const Environment& variables = layout.seats[seat].variables;
    std::string gpus = value_of(variables, "ROCR_VISIBLE_DEVICES");
    if (gpus.empty()) gpus = value_of(variables, "CUDA_VISIBLE_DEVICES");
    if (!gpus.empty()) ranks_by_gpus[gpus].push_back(ranks[seat]);
  }
  std::string lines;
  for (const auto& [gpus, users] : ranks_by_gpus) {
    lines += fmt::format("  GPU {}: {}\n", gpus, describe_ranks(users));
  }
  return lines;
}

}  // namespace

std::string describe_ranks(std::span<const Rank> ranks) {
  return (ranks.size() == 1 ? "rank " : "ranks ") + list_of(ranks);
}

std::string picture_of_host(const std::string& name, const Topology& topology, const Layout& layout,
                            std::span<const Rank> ranks) {
  const std::vector<Core> cores = cores_of(topology, layout, ranks);
  const bool any_bound = std::ranges::count(cores, Core{}) != std::ssize(cores);
  return fmt::format("{}: {}\n{}{}", name, heading(layout, cores, ranks),
                     any_bound ? draw_rows(topology, cores) : "",
                     draw_gpus(layout, ranks) + draw_hfi_units(layout, ranks));
}

}  // namespace bugle::rmaps
