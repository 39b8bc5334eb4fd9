#include <gmock/gmock.h>

#include "runtime/error.hpp"
#include "tests/launcher/rmaps/plan.hpp"

namespace bugle::rmaps {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

// Four NUMA nodes of two cores, with the GPUs 3, 2, 1 and 0.
const std::string nvidia = "nvidia.xml";
// Two packages of four cores, with two GPUs each.
const std::string amd = "amd.xml";

const std::string cuda = "CUDA_VISIBLE_DEVICES";
const std::string rocr = "ROCR_VISIBLE_DEVICES";

std::vector<std::string> gpus(const std::string& line, const std::string& topology,
                              const Environment& inherited = {}) {
  const Plan plan(words_of("-H a " + line), {topology}, inherited);
  std::vector<std::string> lists;
  for (Rank rank = 0; rank < plan.size(); ++rank) {
    lists.push_back(value_of(plan.seat(rank).variables, topology == amd ? rocr : cuda));
  }
  return lists;
}

Environment variables(const std::string& topology, const Environment& inherited) {
  return Plan(words_of("-H a -n 2 --gpus-per-rank 1"), {topology}, inherited).seat(1).variables;
}

TEST(Gpus, AreTheNearest) {
  EXPECT_THAT(gpus("-n 4 --gpus-per-rank 1", nvidia), ElementsAre("3", "2", "1", "0"));
  EXPECT_THAT(gpus("-n 2 --gpus-per-rank 2", nvidia), ElementsAre("2,3", "0,1"));
  EXPECT_THAT(gpus("-n 2 --gpus-per-rank 1", amd), ElementsAre("0", "2"));
  EXPECT_THAT(gpus("-n 2 --gpus-per-rank 2 --map-by package --bind-to core", nvidia),
              ElementsAre("2,3", "0,1"));
}

TEST(Gpus, AreSharedOnlyWhenAllAreBusy) {
  EXPECT_THAT(gpus("-n 8 --gpus-per-rank 1", amd),
              ElementsAre("0", "1", "0", "1", "2", "3", "2", "3"));
  EXPECT_THAT(gpus("-n 4 --gpus-per-rank 1 --bind-to core", nvidia),
              ElementsAre("3", "0", "2", "1"));
  EXPECT_THAT(gpus("-n 5 --gpus-per-rank 1 --bind-to none", amd),
              ElementsAre("0", "1", "2", "3", "0"));
}

TEST(Gpus, StayWithinAnInheritedSet) {
  const std::string line = "-n 2 --gpus-per-rank 1";
  EXPECT_THAT(gpus(line, nvidia, {{cuda, "0,3"}}), ElementsAre("3", "0"));
  EXPECT_THAT(gpus(line, nvidia, {{cuda, "1,-1,3"}}), ElementsAre("1", "1"));
  EXPECT_THAT(gpus(line, nvidia, {{cuda, "GPU-1f, MIG-2e"}}), ElementsAre("GPU-1f", "MIG-2e"));
  EXPECT_THAT(gpus(line, amd, {{rocr, "3,1"}}), ElementsAre("1", "3"));
  EXPECT_THAT(gpus(line, small, {{cuda, "4,5"}}), ElementsAre("4", "5"));
}

TEST(Gpus, KeepTheMeaningOfTheirNumbers) {
  EXPECT_EQ(variables(nvidia, {}), (Environment{{cuda, "0"}, {"CUDA_DEVICE_ORDER", "PCI_BUS_ID"}}));
  EXPECT_EQ(variables(nvidia, {{cuda, "1,2"}}), (Environment{{cuda, "1"}}));
  EXPECT_EQ(variables(amd, {}), (Environment{{rocr, "2"}}));
  EXPECT_EQ(variables(amd, {{cuda, "1,3"}}), (Environment{{rocr, "3"}, {cuda, "0"}}));
}

TEST(Gpus, TooFewAreRefused) {
  EXPECT_THAT([] { gpus("--gpus-per-rank 1", small); },
              ThrowsMessage<Error>(HasSubstr("0 that a has")));
  EXPECT_THAT(
      [] {
        gpus("--gpus-per-rank 1", nvidia, {{cuda, ""}});
      },
      ThrowsMessage<Error>(HasSubstr("within CUDA_VISIBLE_DEVICES=")));
}

}  // namespace
}  // namespace bugle::rmaps
