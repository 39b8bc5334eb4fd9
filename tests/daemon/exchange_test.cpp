#include "daemon/pmi/exchange.hpp"

#include <gmock/gmock.h>

#include "daemon/pmi/pmix_groups.hpp"
#include "daemon/ranks/shared_addresses.hpp"
#include "daemon/ranks/stack_traces.hpp"
#include "tests/simulation/cluster.hpp"

namespace bugle::pmi {
namespace {

using namespace std::string_literals;
using testing::Each;
using testing::ElementsAre;
using testing::IsEmpty;
using testing::Pair;

Job job_on(JobId id, const std::vector<DaemonId>& daemons) {
  const auto size = static_cast<std::uint32_t>(daemons.size());
  Job job{.id = id,
          .name = "job" + std::to_string(id),
          .app_sizes = {size},
          .map = {{{0, size, 1, 1}}}};
  for (const auto daemon : daemons) job.hosts.push_back({"host", daemon});
  return job;
}

// Job 1 is on daemons 1 to 3, and job 2 on daemon 4. Daemon 0 describes them when asked.
class Exchanging : public testing::TestWithParam<std::uint32_t> {
 protected:
  Exchanging() {
    for (DaemonId daemon = 0; daemon < world.size(); ++daemon) {
      auto& host = world[daemon];
      auto& exchange =
          exchanges.emplace_back(host.router, host.allgather,
                                 Exchange::Strangers{[this](const Share&) { ++strangers; },
                                                     [this](const auto&) { --strangers; }});
      for (const auto& job : jobs) {
        if (auto share = Share::of(job, daemon))
          exchange.add(shares.emplace_back(std::move(*share)));
      }
      host.on_message = [&, this](DaemonId source, const wire::Message& message) {
        const auto* ask = std::get_if<wire::Ask>(&message);
        if (ask == nullptr) return exchange.on_answer(std::get<wire::Answer>(message));
        const auto& job = jobs.at(std::get<wire::Describe>(ask->question).job == "job1" ? 0 : 1);
        host.router.send(source, wire::Answer{.ticket = ask->ticket, .job = job});
      };
    }
  }

  void enter(DaemonId daemon, const std::vector<RankOfJob>& members) {
    exchanges[daemon].gather("fence", members, std::to_string(daemon), [this](const auto& all) {
      std::ranges::sort(results.emplace_back(all.value_or("!")));
    });
    world.run(world.below(20));
  }

  std::vector<std::string> settle() {
    EXPECT_TRUE(world.run(10'000));
    return std::exchange(results, {});
  }

  simulation::Cluster world{{}, 5, 2, {}, GetParam()};
  std::vector<Job> jobs{job_on(1, {1, 2, 3}), job_on(2, {4})};
  std::deque<Share> shares;
  std::deque<Exchange> exchanges;
  std::vector<std::string> results;
  int strangers = 0;
};

TEST_P(Exchanging, JoinsSomeRanksOfTwoJobs) {
  enter(4, {{"job2", every_rank}, {"job1", 2}, {"job1", 0}});
  enter(1, {{"job1", 0}, {"job1", 2}, {"job2", every_rank}});
  EXPECT_THAT(settle(), IsEmpty());
  enter(3, {{"job1", 0}, {"job1", 2}, {"job2", every_rank}});
  EXPECT_THAT(settle(), ElementsAre("134", "134", "134"));
  EXPECT_EQ(strangers, 3);
}

TEST_P(Exchanging, FailsWhatWaitsForAJobThatHasEnded) {
  enter(1, {{"job1", 0}, {"job2", 0}});
  settle();
  exchanges[1].forget(2);
  EXPECT_THAT(results, ElementsAre("!"));
  EXPECT_EQ(strangers, 0);
}

TEST_P(Exchanging, GoesOnWithoutADeadRank) {
  enter(1, {{"job1", every_rank}});
  for (auto& exchange : exchanges) exchange.on_rank_gone(1, 2);
  enter(2, {{"job1", every_rank}});
  EXPECT_THAT(settle(), ElementsAre("12", "12"));
  for (const DaemonId daemon : {2, 1}) enter(daemon, {{"job1", every_rank}});
  EXPECT_THAT(settle(), ElementsAre("12", "12"));
}

INSTANTIATE_TEST_SUITE_P(Seeds, Exchanging, testing::Range(0U, 4U));

TEST(PmixGroups, KnowsWhichReplyAClientExpects) {
  const auto handshake = [](const std::string& version) {
    return "native\0bugle-ab@1\0\0\0\0\7"s + version + "\0v41\0"s;
  };
  for (const auto* version : {"3.2.5", "4.2.2", "4.2.3rc1"})
    EXPECT_EQ(reply_expected(handshake(version)), GroupReply::nothing);
  for (const auto* version : {"4.2.4", "5.0.8"})
    EXPECT_EQ(reply_expected(handshake(version)), GroupReply::members);
  for (const auto* version : {"6.0.0", "10.0.0a1"})
    EXPECT_EQ(reply_expected(handshake(version)), GroupReply::members_and_flag);
}

TEST(StackTraces, LeaveOutTheFramesInsideMpi) {
  EXPECT_EQ(ranks::read_stack(
                "poll ()\n#0  poll ()\n#1  PMPI_Wait ()\n#2  PMPI_Recv ()\n#10 main () at a.c:3\n"),
            "PMPI_Recv ()\nmain () at a.c:3");
  EXPECT_EQ(ranks::read_stack("ptrace: Operation not permitted.\nNo stack.\n"),
            "no stack: gdb said ptrace: Operation not permitted.");
}

TEST(SharedAddresses, AreAvoidedUnlessSomebodyHasChosenOrNothingIsLeft) {
  const std::vector<os::Interface> interfaces{
      {"lo", "127.0.0.1"}, {"docker0", "172.17.0.1", true}, {"eth0", "10.0.0.1", true}};
  const auto avoid = [&](const std::vector<std::string>& shared, const LibraryFiles& library,
                         const Environment& users) {
    return ranks::avoid_addresses(shared, interfaces, {.fabric = true}, library, users);
  };
  EXPECT_THAT(avoid({"172.17.0.1"}, {}, {}),
              ElementsAre(Pair("FI_SOCKETS_IFACE", "eth0"), Pair("FI_TCP_IFACE", "eth0"),
                          Pair("OMPI_MCA_btl_tcp_if_exclude", "lo,sppp,docker0")));
  const auto only_libfabric = Each(Pair(testing::StartsWith("FI_"), "eth0"));
  EXPECT_THAT(avoid({"172.17.0.1"}, {.chooses_interfaces = true}, {}), only_libfabric);
  EXPECT_THAT(avoid({"172.17.0.1"}, {}, {{"OMPI_MCA_btl_tcp_if_include", "eth0"}}), only_libfabric);
  EXPECT_THAT(avoid({"172.17.0.1", "10.0.0.1"}, {}, {}), IsEmpty());
}

}  // namespace
}  // namespace bugle::pmi
