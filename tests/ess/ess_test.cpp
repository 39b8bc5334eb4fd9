#include <fmt/format.h>
#include <gmock/gmock.h>
#include <rapidcheck.h>
#include <unistd.h>

#include <algorithm>

#include "ess/member.hpp"
#include "ess/pmi/mapping.hpp"
#include "ess/step.hpp"
#include "runtime/error.hpp"
#include "runtime/job/rank_map.hpp"
#include "runtime/text/ranges.hpp"

namespace bugle::ess {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using Numbers = std::vector<std::uint32_t>;

Environment with(Environment changes, Environment rest) {
  changes.merge(rest);
  std::erase_if(changes, [](const auto& entry) { return entry.second == "unset"; });
  return changes;
}

// As Slurm 22.05 set them for srun -N3 -n7 -m cyclic.
Environment task(Environment changes = {}) {
  return with(std::move(changes), {{"SLURM_JOB_ID", "12"},
                                   {"SLURM_STEP_ID", "3"},
                                   {"SLURM_STEP_NUM_TASKS", "7"},
                                   {"SLURM_STEP_NODELIST", "node[1-3]"},
                                   {"SLURM_STEP_TASKS_PER_NODE", "4,2,1"},
                                   {"SLURM_DISTRIBUTION", "cyclic"},
                                   {"SLURM_GTIDS", "0,3,5,6"},
                                   {"SLURM_PROCID", "3"},
                                   {"SLURM_NODEID", "0"},
                                   {"SLURM_LOCALID", "1"}});
}

Environment scripted(Environment changes = {}) {
  return with(std::move(changes), {{"BUGLE_RANK", "2"},
                                   {"BUGLE_SIZE", "4"},
                                   {"BUGLE_LOCAL_RANK", "1"},
                                   {"BUGLE_LOCAL_SIZE", "2"}});
}

std::string complaint(const Environment& environment, const mca::Settings& settings = {}) {
  try {
    return "none, from " + discover(settings, environment).component;
  } catch (const Error& error) {
    return error.what();
  }
}

TEST(Layout, IsDealtAsSlurmDoes) {
  EXPECT_THAT(deal(Numbers{2, 2, 1}, max_ranks), ElementsAre(0, 0, 1, 1, 2));
  EXPECT_THAT(deal(Numbers{4, 2, 1}, 1), ElementsAre(0, 1, 2, 0, 1, 0, 0));
  EXPECT_THAT(deal(Numbers{4, 3, 1}, 2), ElementsAre(0, 0, 1, 1, 2, 0, 0, 1));
}

TEST(Layout, GivesEachTaskItsOwnSeat) {
  EXPECT_TRUE(rc::check([] {
    const auto tasks = *rc::gen::resize(
        6, rc::gen::nonEmpty(rc::gen::container<Numbers>(rc::gen::inRange(1U, 6U))));
    const auto plane = *rc::gen::inRange(1U, 8U);
    const auto hosts = deal(tasks, plane);
    Numbers seated(tasks.size());
    for (Rank rank = 0; rank < hosts.size(); ++rank) {
      const auto host = hosts[rank];
      const auto self =
          discover({}, task({{"SLURM_STEP_NUM_TASKS", std::to_string(hosts.size())},
                             {"SLURM_STEP_NODELIST", fmt::format("n[0-{}]", tasks.size() - 1)},
                             {"SLURM_STEP_TASKS_PER_NODE", fmt::to_string(fmt::join(tasks, ","))},
                             {"SLURM_DISTRIBUTION", "plane"},
                             {"SLURM_DIST_PLANESIZE", std::to_string(plane)},
                             {"SLURM_PROCID", std::to_string(rank)},
                             {"SLURM_NODEID", std::to_string(host)},
                             {"SLURM_GTIDS", "unset"},
                             {"SLURM_LOCALID", "unset"}}));
      RC_ASSERT(self.identity.local_rank == seated[host]++);
      RC_ASSERT(self.identity.local_size == tasks[host]);
      RC_ASSERT(self.host == fmt::format("n{}", host));
    }
    RC_ASSERT(seated == tasks);
  }));
}

TEST(Layout, IsNotGuessedWhereVariablesDoNotFixIt) {
  EXPECT_EQ(place_in_step({}, task({{"SLURM_DISTRIBUTION", "cyclic:block,Pack"}})).host_of(4),
            "node2");
  EXPECT_FALSE(place_in_step({}, task({{"SLURM_DISTRIBUTION", "arbitrary"}})).host_of);
  EXPECT_FALSE(place_in_step({}, task({{"SLURM_OVERCOMMIT", "1"}})).host_of);
  EXPECT_FALSE(place_in_step({{"ess_slurm_derive_layout", {"false"}}}, task()).host_of);
}

TEST(Lists, AreSlurms) {
  EXPECT_THAT(text::expand_host_list("a[08-09,11],b,r[1-2]n[1,3]"),
              ElementsAre("a08", "a09", "a11", "b", "r1n1", "r1n3", "r2n1", "r2n3"));
  EXPECT_THAT(text::expand_counts("2(x3),1"), ElementsAre(2, 2, 2, 1));
}

TEST(ProcessMapping, GivesTheNeighbours) {
  EXPECT_TRUE(rc::check([] {
    const auto hosts = *rc::gen::nonEmpty(rc::gen::container<Numbers>(rc::gen::inRange(0U, 4U)));
    const auto own = *rc::gen::inRange<Rank>(0, hosts.size());
    Numbers expected;
    for (Rank rank = 0; rank < hosts.size(); ++rank) {
      if (hosts[rank] == hosts[own]) expected.push_back(rank);
    }
    RC_ASSERT(pmi::neighbours_in(process_mapping(hosts), own, hosts.size()) == expected);
  }));
  for (const auto* other :
       {"", "(vector)", "(vector,(0,0,1))", "(vector,(0,x,1))", "(a,(0,1,1))"}) {
    EXPECT_TRUE(pmi::neighbours_in(other, 0, 2).empty()) << other;
  }
}

TEST(Variables, OfSlurmAreNamedWhenWrong) {
  const std::vector<std::pair<std::string, std::vector<std::string>>> faults{
      {"SLURM_JOB_ID", {"unset"}},
      {"SLURM_STEP_ID", {"x", ""}},
      {"SLURM_PROCID", {"unset", "", "-1", "7", "1", "3x", "99999999999"}},
      {"SLURM_STEP_NUM_TASKS", {"unset", "0", "8", "many"}},
      {"SLURM_STEP_NODELIST", {"unset", "", "node[1-", "node[3-1]", "node[1-2]", "n[0-99999999]"}},
      {"SLURM_STEP_TASKS_PER_NODE", {"unset", "4,2", "4,2,2", "2(x", "1(x0)", "1(x4000000000)"}},
      {"SLURM_DISTRIBUTION", {"spiral", "block"}},
      {"SLURM_GTIDS", {"0,3", "0,3,x,6", "0,3,3,6", "0,3,5,9", "0,3,4,6"}},
      {"SLURM_NODEID", {"unset", "3", "x"}},
      {"SLURM_LOCALID", {"0", "x"}}};
  EXPECT_EQ(complaint(task()), "none, from slurm");
  for (const auto& [name, values] : faults) {
    for (const auto& value : values) {
      EXPECT_THAT(complaint(task({{name, value}})), HasSubstr(name)) << value;
    }
  }
  EXPECT_THAT(complaint(task({{"SLURM_DISTRIBUTION", "plane"}})),
              HasSubstr("SLURM_DIST_PLANESIZE"));
}

TEST(Variables, OfOthersAreNamedWhenWrong) {
  const std::vector<std::pair<std::string, std::vector<std::string>>> faults{
      {"BUGLE_RANK", {"unset", "", "4", "-1", "0"}},
      {"BUGLE_SIZE", {"unset", "0", "2", "four"}},
      {"BUGLE_LOCAL_RANK", {"unset", "2", "x"}},
      {"BUGLE_LOCAL_SIZE", {"unset", "0", "5"}},
      {"PMI_FD", {"x", ""}}};
  EXPECT_EQ(complaint(scripted()), "none, from env");
  for (const auto& [name, values] : faults) {
    for (const auto& value : values) {
      EXPECT_THAT(complaint(scripted({{name, value}})), HasSubstr(name)) << value;
    }
  }
  EXPECT_THAT(complaint({{"BUGLE_RANK", "0"}, {"BUGLE_SIZE", "2"}}), HasSubstr("BUGLE_JOB"));
  EXPECT_THAT(complaint({{"PMIX_NAMESPACE", "a"}, {"PMIX_RANK", "x"}}), HasSubstr("PMIX_RANK"));
}

TEST(Selection, NeverFallsBackToSingletonInSilence) {
  for (const auto* sign :
       {"PMI_SIZE", "PMI_RANK", "PMI_PORT", "PMIX_RANK", "OMPI_COMM_WORLD_SIZE"}) {
    EXPECT_THAT(complaint({{sign, "3"}}), HasSubstr(std::string(sign) + "=\"3\" is a sign"));
    EXPECT_EQ(complaint({{sign, "3"}}, {{"ess", {"singleton"}}}), "none, from singleton");
  }
  EXPECT_THAT(complaint(task(), {{"ess", {"^slurm"}}}), HasSubstr("SLURM_STEP_NUM_TASKS"));
}

TEST(Selection, TakesNeitherScriptNorShellForAStep) {
  const Environment script{{"SLURM_JOB_ID", "1"}, {"SLURM_PROCID", "0"}, {"SLURM_NTASKS", "8"}};
  EXPECT_EQ(complaint(script), "none, from singleton");
  EXPECT_EQ(complaint(task({{"SLURM_STEP_ID", "4294967290"}})), "none, from singleton");
}

TEST(Selection, PrefersTheInnermostStarter) {
  EXPECT_EQ(complaint(scripted(task())), "none, from env");
  EXPECT_THAT(complaint(task({{"MPI_LOCALNRANKS", "2"}})), HasSubstr("MPI_LOCALNRANKS"));
  EXPECT_EQ(complaint(task({{"PMIX_NAMESPACE", "slurm.pmix.12.2"}})), "none, from slurm");
  const auto srun_in_a_rank = scripted(task({{"PMIX_NAMESPACE", "outer"},
                                             {"BUGLE_ADDED", ""},
                                             {"SLURM_TASK_PID", std::to_string(::getpid())}}));
  EXPECT_EQ(complaint(srun_in_a_rank), "none, from slurm");
}

TEST(Member, ShowsValuesFromTheNextFenceOn) {
  const auto member = join({}, {});
  member->put("key", "first");
  EXPECT_EQ(member->get(0, "key"), std::nullopt);
  member->fence();
  member->put("key", "second");
  EXPECT_EQ(member->get(0, "key"), "first");
  member->fence();
  EXPECT_EQ(member->get(0, "key"), "second");
  EXPECT_THROW(member->get(1, "key"), Error);
  EXPECT_THROW(member->put("key", std::string(16 << 20, 'x')), Error);
}

}  // namespace
}  // namespace bugle::ess
