#include <gtest/gtest.h>
#include <unistd.h>

#include <fstream>

#include "runtime/os/leftovers.hpp"
#include "transport/hfi/endpoint_id.hpp"
#include "transport/hfi/health.hpp"

namespace bugle::hfi {
namespace {

using namespace std::chrono_literals;

auto fields(std::uint64_t value) {
  const auto id = decode_endpoint_id(value);
  return std::vector<unsigned>{id.version, id.shared_memory_only, id.subcontext, id.context, id.lid,
                               id.subnet};
}

TEST(EndpointId, HasTheFieldsOfItsVersion) {
  using Fields = std::vector<unsigned>;
  EXPECT_EQ(fields(0x0005000000100b02), (Fields{2, 0, 0, 11, 0x10, 5}));
  EXPECT_EQ(fields(0xffff00ffffffffe2), (Fields{2, 0, 7, 255, 0xffffff, 0xffff}));
  EXPECT_EQ(fields(0x000012340000000a), (Fields{2, 1, 0, 0, 0, 0}));
  EXPECT_EQ(fields(0x03ffffff00120b11), (Fields{1, 0, 0, 11, 0x12, 0}));
  EXPECT_EQ(fields(0x03ffffff00120b09), (Fields{1, 0, 0, 11, 0x12, 0}));
}

constexpr Health::Clock::time_point start;
constexpr Status link_down{.port = Status::link_configured};

TEST(Health, GivesAChipFaultAtOnceAndOnce) {
  for (const auto& [device, fault] : {std::pair(0x221U, Fault::hardware_error),
                                      {0x20, Fault::chip_missing},
                                      {0x1, Fault::chip_missing}}) {
    Health health(70s);
    EXPECT_EQ(health.judge({}, start), std::nullopt);
    EXPECT_EQ(health.judge({device}, start), fault);
    EXPECT_EQ(health.judge({device}, start), std::nullopt);
  }
}

TEST(Health, TimesEachOutageFromItsStartAndGivesItOnce) {
  Health health(70s);
  EXPECT_EQ(health.judge(link_down, start), std::nullopt);
  EXPECT_EQ(health.judge({}, start + 69s), std::nullopt);
  EXPECT_EQ(health.judge(link_down, start + 100s), std::nullopt);
  EXPECT_EQ(health.judge(link_down, start + 170s), std::nullopt);
  EXPECT_EQ(health.judge(link_down, start + 171s), Fault::network_down);
  EXPECT_EQ(health.judge(link_down, start + 300s), std::nullopt);
}

TEST(Leftovers, GoOnlyIfTheirMakerIsClaimedAndDead) {
  constexpr pid_t ours = 5'000'001;  // above any real id
  constexpr pid_t theirs = 5'000'002;
  const pid_t living = ::getppid();
  std::string pattern = testing::TempDir() + "leftovers.XXXXXX";
  const std::filesystem::path folder = ::mkdtemp(pattern.data());
  const auto files_of = [&](pid_t pid) {
    const auto id = std::to_string(pid);
    return std::pair(folder / ("psm2_shm." + id),
                     folder / (id + ":" + std::to_string(::getuid()) + ":0"));
  };
  for (const pid_t pid : {ours, theirs, living}) {
    const std::array<pid_t, 2> header{0, pid};
    std::ofstream(files_of(pid).first).write(reinterpret_cast<const char*>(&header), sizeof header);
    std::ofstream(files_of(pid).second).put(0);
    if (pid != theirs) os::claim_process(folder, pid);
  }
  os::remove_leftovers(os::claimed_processes(folder), folder);
  for (const pid_t pid : {ours, theirs, living}) {
    EXPECT_EQ(exists(files_of(pid).first), pid != ours) << pid;
    EXPECT_EQ(exists(files_of(pid).second), pid != ours) << pid;
  }
  remove_all(folder);
}

}  // namespace
}  // namespace bugle::hfi
