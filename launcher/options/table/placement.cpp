#include <array>

#include "launcher/options/option.hpp"
#include "runtime/error.hpp"
#include "runtime/text/words.hpp"

namespace bugle::options {
namespace {

using enum Support;

std::uint32_t per_host(const Call& call) { return call.count(1, max_ranks_per_host); }

// Hydra's "core:2" is two cores for each rank. Its other plain words are Open MPI's too.
std::string without_hydra_count(const Call& call) {
  const auto words = text::split(text::lower_case(call.value()), ":");
  const auto count = words.size() == 2 ? text::parse_count(words[1]) : std::nullopt;
  if (!count) return call.value();
  if (count == 1) return words[0];
  if (count == 0 || (words[0] != "core" && words[0] != "hwthread")) {
    throw bad_input("a count must be positive and follow core or hwthread; see --cpus-per-rank");
  }
  call.placement().cpus_per_rank = count;
  call.placement().use_hwthreads |= words[0] == "hwthread";
  return words[0];
}

void bind_to(const Call& call) {
  if (call.value() == "rr" || call.value().starts_with("user:")) {
    throw bad_input("not supported; use --bind-to hwthread, or list the CPUs in a --rankfile");
  }
  call.placement().bind_to = call.value() == "machine" ? "none" : without_hydra_count(call);
}

void map_and_rank_by(const Call& call, const char* map_by, const char* rank_by) {
  call.placement().map_by = map_by;
  call.placement().rank_by = rank_by;
}

void hydra_ppn(const Call& call) {
  call.placement().hydra_ppn = per_host(call);
  call.placement().wrap_around = true;
}

void gpus_per_rank(const Call& call) {
  constexpr std::uint32_t most = 1024;
  call.placement().gpus_per_rank = call.value() == "auto" ? 0 : call.count(0, most);
}

void bind_memory(const Call& call) {
  if (call.value() != "none" && call.value() != "firsttouch") {
    throw bad_input("not supported; start the program through numactl");
  }
}

constexpr auto options = std::to_array<Option>({
    {"--map-by --mapby", "POLICY", job, "deal the ranks out by POLICY",
     [](const Call& call) { call.placement().map_by = without_hydra_count(call); }},
    {"--rank-by --rankby", "POLICY", job, "number the ranks by POLICY",
     [](const Call& call) { call.placement().rank_by = call.value(); }},
    {"--bind-to --bindto -binding", "OBJECT", job, "bind each rank to an OBJECT, or to none",
     bind_to},
    {"-N --npernode", "N", job, "N ranks on each host",
     [](const Call& call) { call.placement().ranks_per_host = per_host(call); }},
    {"--pernode", "", job, "one rank on each host",
     [](const Call& call) { call.placement().ranks_per_host = 1; }},
    {"--npersocket", "N", job, "N ranks on each package",
     [](const Call& call) { call.placement().ranks_per_package = per_host(call); }},
    {"-ppn", "N", job, "blocks of N ranks, host after host and round again", hydra_ppn},
    {"--ppr", "N:OBJECT", job, "as --map-by ppr:N:OBJECT",
     [](const Call& call) { call.placement().map_by = "ppr:" + call.value(); }},
    {"--cpus-per-rank --cpus-per-proc", "N", job, "N CPUs for each rank",
     [](const Call& call) { call.placement().cpus_per_rank = per_host(call); }},
    {"--gpus-per-rank -gpus-per-proc -g", "N", job, "show each rank its N nearest GPUs",
     gpus_per_rank},
    {"--cpu-set --cpu-list", "LIST", job, "use only these CPUs",
     [](const Call& call) { call.placement().cpu_set = call.value(); }},
    {"--rankfile -rf", "FILE", job, "place each rank as FILE says",
     [](const Call& call) { call.placement().rankfile = call.value(); }},
    {"--use-hwthread-cpus", "", job, "count hardware threads as CPUs",
     [](const Call& call) { call.placement().use_hwthreads = true; }},
    {"--oversubscribe", "", job, "allow more ranks than slots",
     [](const Call& call) { call.placement().oversubscribe = true; }},
    {"--nooversubscribe", "", job, "refuse more ranks than slots",
     [](const Call& call) { call.placement().oversubscribe = false; }},
    {"--nolocal -skip-launch-node", "", job, "run no rank on this host",
     [](const Call& call) { call.placement().no_local = true; }},
    {"--bynode", "", job, "map and rank by node",
     [](const Call& call) { map_and_rank_by(call, "node", "node"); }},
    {"--byslot", "", job, "map and rank by slot",
     [](const Call& call) { map_and_rank_by(call, "slot", "slot"); }},
    {"--bycore", "", job, "as --map-by core",
     [](const Call& call) { call.placement().map_by = "core"; }},
    {"--bind-to-core", "", job, "as --bind-to core",
     [](const Call& call) { call.placement().bind_to = "core"; }},
    {"--bind-to-socket", "", job, "as --bind-to package",
     [](const Call& call) { call.placement().bind_to = "package"; }},
    {"-membind", "POLICY", accepted, "none and firsttouch are Linux's default; others are refused",
     bind_memory},
    {"-topolib", "NAME", accepted, "Bugle always uses hwloc"},
    {"-rankmap --cartofile -cf", "", refused, "use --rankfile"},
    {"-gpu-subdevs-per-proc", "", refused, "use --gpus-per-rank"},
});

}  // namespace

constexpr Group placement_options{"Placement", options};

}  // namespace bugle::options
