#include "runtime/os/hwloc.hpp"

#include <gmock/gmock.h>
#include <hwloc.h>
#include <sched.h>

#include <thread>

#include "runtime/error.hpp"
#include "tests/launcher/rmaps/plan.hpp"

namespace bugle::rmaps {
namespace {

using os::Hwloc;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::ThrowsMessage;

template <class Work>
void on_one_cpu(std::uint32_t cpu, const Work& work) {
  std::thread([&] {
    cpu_set_t set;
    CPU_ZERO(&set);
    CPU_SET(cpu, &set);
    ASSERT_EQ(sched_setaffinity(0, sizeof set, &set), 0);
    work();
  }).join();
}

TEST(Hwloc, OnlyTheSummaryOfThisHostFollowsAffinity) {
  const Hwloc all = Hwloc::of_this_host(false);
  const std::uint32_t cpu = all.summary().objects(Level::hwthread).back().front();
  on_one_cpu(cpu, [&] {
    const Hwloc one = Hwloc::of_this_host(false);
    EXPECT_THAT(one.summary().objects(Level::core), ElementsAre(CpuSet{cpu}));
    EXPECT_EQ(hwloc_get_nbobjs_by_type(one.get(), HWLOC_OBJ_PU),
              hwloc_get_nbobjs_by_type(all.get(), HWLOC_OBJ_PU));
    EXPECT_EQ(topology_of("core:5 pu:1").objects(Level::core).size(), 5);
  });
}

TEST(Hwloc, LeavesOutDevicesAndLeavesTheEnvironment) {
  const Environment before = read_environment(environ);
  EXPECT_EQ(hwloc_get_next_pcidev(Hwloc::of_this_host(false).get(), nullptr), nullptr);
  EXPECT_EQ(read_environment(environ), before);
}

TEST(Hwloc, SurvivesXml) {
  const Hwloc stored = Hwloc::from_xml_file(TEST_SOURCE_DIR "/topologies/nvidia.xml");
  EXPECT_EQ(stored.summary().gpus.size(), 4);
  EXPECT_EQ(Hwloc::from_xml_file(file_with(stored.to_xml())).summary(), stored.summary());
}

TEST(Hwloc, StandsInForMissingCoresAndPackages) {
  const Topology& bare = topology_of("pu:2");
  EXPECT_THAT(bare.objects(Level::package), ElementsAre(CpuSet{0, 1}));
  EXPECT_THAT(bare.objects(Level::core), ElementsAre(CpuSet{0}, CpuSet{1}));
  EXPECT_THAT(bare.objects(Level::l3cache), IsEmpty());
}

TEST(Hwloc, DropsNumaNodesWithNoCpusOfTheirOwn) {
  EXPECT_THAT(topology_of("cpuless-numa.xml").objects(Level::numa),
              ElementsAre(CpuSet{0, 1}, CpuSet{4, 5}));
  EXPECT_THAT(topology_of("[numa] pack:2 [numa] [numa] core:2 pu:1").objects(Level::numa),
              ElementsAre(CpuSet{0, 1}, CpuSet{2, 3}));
}

TEST(Hwloc, NamesABadFile) {
  EXPECT_THAT([] { Hwloc::from_xml_file("/nonexistent.xml"); },
              ThrowsMessage<Error>(HasSubstr("/nonexistent.xml: No such file")));
  EXPECT_THAT([] { Hwloc::from_xml_file(file_with("<topology><obj")); },
              ThrowsMessage<Error>(HasSubstr("is not a topology")));
}

}  // namespace
}  // namespace bugle::rmaps
