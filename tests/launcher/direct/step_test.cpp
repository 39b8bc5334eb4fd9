#include "launcher/direct/step.hpp"

#include <gmock/gmock.h>

namespace bugle::direct {
namespace {

using testing::ElementsAre;

const Layout& layout_on(const Step& step, HostIndex host) {
  return step.placement.layouts.at(step.placement.layout_of_host.at(host));
}

TEST(Step, NumbersHostsByTheirFirstRanks) {
  const auto step = step_of({{"b", {0}, "x"}, {"a", {0}, "x"}, {"b", {1}, "x"}, {"c", {0}, "x"}});
  EXPECT_THAT(step.placement.host_of_rank, ElementsAre(0, 1, 0, 2));
  EXPECT_EQ(step.allocation.hosts.at(1).name, "a");
  EXPECT_EQ(step.placement.layouts.size(), 2U);
  EXPECT_TRUE(step.runs_one_program);
}

TEST(Step, TellsBoundTasksFromUnboundOnes) {
  const auto step = step_of({{"a", {0}, "x"},
                             {"a", {1}, "x"},
                             {"b", {0, 1}, "x"},
                             {"b", {0, 1}, "x"},
                             {"b", {0, 1}, "y"}});
  EXPECT_EQ(layout_on(step, 0), (Layout{{{{0}}, {{1}}}, false}));
  EXPECT_EQ(layout_on(step, 1), (Layout{{{}, {}, {}}, true}));
  EXPECT_FALSE(step.runs_one_program);
}

}  // namespace
}  // namespace bugle::direct
