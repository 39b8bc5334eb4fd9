#include "runtime/mca/names.hpp"

#include <algorithm>
#include <array>
#include <vector>

#include "runtime/mca/plugins.hpp"
#include "runtime/text/words.hpp"

namespace bugle::mca {
namespace {

// The first words of the parameters of Open MPI 4 and 5 and of their runtimes. Several are only an
// edit away from one of Bugle's: pml and plm.
// clang-format off
constexpr auto open_mpi_words = std::to_array<std::string_view>({
    "accelerator", "allocator", "atomic", "backtrace", "bfrops", "bml", "btl", "coll", "common",
    "compress", "crcp", "crs", "dl", "dpm", "dss", "errmgr", "ess", "event", "fbtl", "fcoll",
    "filem", "fs", "gds", "grpcomm", "hook", "hwloc", "if", "installdirs", "io", "iof", "mca",
    "memchecker", "memcpy", "memheap", "memory", "mpi", "mpool", "mtl", "odls", "ompi", "oob",
    "op", "opal", "orte", "osc", "oshmem", "part", "patcher", "pmix", "pml", "pnet", "prte",
    "psec", "pstat", "ptl", "rcache", "reachable", "regx", "rml", "rtc", "schizo", "scoll",
    "sharedfp", "shmem", "smsc", "snapc", "spml", "sshmem", "sstore", "state", "threads", "timer",
    "topo", "vprotocol"});
// clang-format on

std::string_view first_word(std::string_view name) { return name.substr(0, name.find('_')); }

bool starts_like_ours(std::string_view name) {
  return std::ranges::any_of(registry().parameters, [name](const auto& parameter) {
    return first_word(parameter.first) == first_word(name);
  });
}

bool is_nearly_ours(std::string_view name) {
  // Two edits turn a name of three letters into nearly any other.
  const std::size_t tolerated = name.size() < 4 ? 1 : 2;
  return text::edit_distance(name, nearest_parameter(name)) <= tolerated;
}

}  // namespace

Owner owner_of(std::string_view name) {
  if (registry().parameters.contains(name)) return Owner::bugle;
  // It has a framework of this name too.
  if (name.starts_with("ess_base_") || name == "ess_singleton_isolated") return Owner::open_mpi;
  const auto word = first_word(name);
  if (registry().frameworks.contains(word)) return Owner::bugle;
  if (std::ranges::find(open_mpi_words, word) != open_mpi_words.end()) return Owner::open_mpi;
  return starts_like_ours(name) || is_nearly_ours(name) ? Owner::bugle : Owner::unknown;
}

bool is_for_ranks(std::string_view name) {
  return first_word(name) == "ess" || first_word(name) == "transport" ||
         name == component_path_name;
}

std::string canonical_name(std::string_view name) {
  std::string lower = text::lower_case(name);
  if (lower == name) return lower;
  const Owner owner = owner_of(lower);
  // Some of Open MPI's names have capitals, though never in their first word.
  const bool miscased = owner == Owner::open_mpi && first_word(name) != first_word(lower);
  return owner == Owner::bugle || miscased ? lower : std::string(name);
}

std::string nearest_parameter(std::string_view name) {
  std::vector<std::string> names;
  for (const auto& parameter : registry().parameters) names.push_back(parameter.first);
  return text::nearest(name, names);
}

}  // namespace bugle::mca
