// Each line of the .jsonl files is where Open MPI 5.0.11 puts the ranks of one command line:
//   mpirun --prtemca prte_do_not_resolve 1 --prtemca hwloc_use_topo_file topologies/TOPOLOGY
//          --do-not-launch --display map ARGS...
// A rank's CPUs are null if it is unbound, and "any" if the line asks for no binding.

#include <gtest/gtest.h>

#include <filesystem>
#include <nlohmann/json.hpp>

#include "runtime/error.hpp"
#include "runtime/text/lines.hpp"
#include "tests/launcher/rmaps/plan.hpp"

namespace bugle::rmaps {
namespace {

using nlohmann::json;

json ranks_of(const json& recorded) try {
  const Plan plan(recorded["args"], {recorded["topology"].get<std::string>()});
  const json& expected = recorded["ranks"];
  json ranks = json::array();
  for (Rank rank = 0; rank < plan.size(); ++rank) {
    const CpuSet& cpus = plan.seat(rank).cpus;
    const bool open = expected.is_array() && rank < expected.size() && expected[rank][1] == "any";
    const json bound = cpus.empty() ? json() : json(cpus);
    ranks.push_back(json::array({plan.host(rank), open ? json("any") : bound}));
  }
  return ranks;
} catch (const Error& error) {
  return std::string_view(error.what()).starts_with("cannot place") ? "refused" : error.what();
}

void expect_as_recorded(const std::string& file, std::size_t cases) {
  std::filesystem::current_path(TEST_SOURCE_DIR);
  const auto lines = text::read_lines(file, "case file");
  EXPECT_EQ(lines.size(), cases);
  for (const text::Line& line : lines) {
    const json recorded = json::parse(line.text);
    EXPECT_EQ(ranks_of(recorded).dump(), recorded["ranks"].dump()) << file << ':' << line.number;
  }
}

TEST(OpenMpi5, CommonLines) { expect_as_recorded("cases.jsonl", 146); }
TEST(OpenMpi5, RandomLines) { expect_as_recorded("random-cases.jsonl", 300); }

}  // namespace
}  // namespace bugle::rmaps
