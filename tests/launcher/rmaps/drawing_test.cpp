#include "launcher/rmaps/drawing.hpp"

#include <gmock/gmock.h>

#include "tests/launcher/rmaps/plan.hpp"

namespace bugle::rmaps {
namespace {

using testing::EndsWith;

std::string drawn(const std::string& line, const std::string& topology = small) {
  const Plan plan(words_of(line), {topology});
  return "\n" + draw(plan.problem(), plan.placement());
}

TEST(Drawing, ShowsSharesAndIdleCoresAndHosts) {
  EXPECT_EQ(drawn("-H a:3,b:1 -n 3"), R"(
a: ranks 0-2 on 8 cores, 2 idle
  package 0  cores 0-3  [0   ][1   ]
  package 1  cores 4-7  [2   ] .  .
b: no ranks
)");
}

TEST(Drawing, ShowsNumaNodesAndThreads) {
  EXPECT_EQ(drawn("-H a -n 3 --map-by hwthread", "pack:1 numa:2 core:2 pu:2"), R"(
a: ranks 0-2 on 4 cores, 2 idle
  package 0  numa 0  cores 0-1  [0|1][2|.]
  package 0  numa 1  cores 2-3   .    .
)");
}

TEST(Drawing, MarksTrouble) {
  EXPECT_EQ(drawn("-H a -n 9"), "\na: ranks 0-8 on 8 cores, unbound, oversubscribed\n");
  EXPECT_EQ(drawn("--rankfile " + file_with("rank 0=a slot=0\nrank 1=a slot=0\nrank 2=a")), R"(
a: ranks 0-2 on 8 cores, 1 overloaded (!), rank 2 unbound
  package 0  cores 0-3  [0-1!] .     .     .
  package 1  cores 4-7   .     .     .     .
)");
}

TEST(Drawing, ListsGpus) {
  EXPECT_THAT(drawn("-H a -n 2 --gpus-per-rank 2", "amd.xml"),
              EndsWith("  GPU 0,1: rank 0\n  GPU 2,3: rank 1\n"));
}

TEST(Drawing, FoldsManyHosts) {
  EXPECT_EQ(drawn("-H n[1-30]:2 -n 41"), R"(
n1: ranks 0-1 on 8 cores
  package 0  cores 0-3  [0         ]
  package 1  cores 4-7  [1         ]
  likewise n2, n3, .., n20 (19 hosts); n2 has ranks 2-3
n21: rank 40 on 8 cores
  package 0  cores 0-3  [40        ]
  package 1  cores 4-7  [40        ]
n22, n23, .., n30 (9 hosts): no ranks
)");
}

}  // namespace
}  // namespace bugle::rmaps
