// What Open MPI 5 cannot be asked about: Bugle's defaults, other launchers' ways, and messages.

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "tests/launcher/rmaps/plan.hpp"

namespace bugle::rmaps {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

const std::string two_cores = "core:2 pu:1";

TEST(Shares, AreEqualAndContiguous) {
  EXPECT_EQ(placed("-H a -n 1"), "a:0-7");
  EXPECT_EQ(placed("-H a -n 2"), "a:0-3 a:4-7");
  EXPECT_EQ(placed("-H a -n 3"), "a:0-1 a:2-3 a:4-5");
  EXPECT_EQ(placed("-H a -n 3", {medium}), "a:0-7 a:8-15 a:16-23");
  EXPECT_EQ(placed("-H a -n 2", {"2p1n12c2t-interleaved.xml"}), "a:0-5,12-17 a:6-11,18-23");
}

TEST(Shares, StayWithinNumaNodesAndUseThemAll) {
  EXPECT_EQ(placed("-H a -n 6"), "a:0 a:1 a:2 a:4 a:5 a:6");
  EXPECT_EQ(placed("-H a -n 4", {"pack:2 numa:1 core:5 pu:1"}), "a:0-1 a:2-3 a:5-6 a:7-8");
}

TEST(Shares, CountEveryProgramOnTheHost) {
  EXPECT_EQ(placed("-H a -n 1 true : -n 3"), "a:0-1 a:2-3 a:4-5 a:6-7");
}

TEST(Shares, SplitCoresOnlyWhenThreadsCount) {
  EXPECT_EQ(placed("-H a -n 3", {"core:2 pu:2"}), "a a a");
  EXPECT_EQ(placed("-H a -n 3 --use-hwthread-cpus", {"core:2 pu:2"}), "a:0 a:1 a:2");
}

TEST(Slots, AboveTheCoresRunUnbound) {
  EXPECT_EQ(placed("-H a:3,b:2", {two_cores}), "a a a b:0 b:1");
  EXPECT_EQ(placed("-H a:3 --map-by core", {two_cores}), "a a a");
  const Plan plan(words_of("-H a:3,b:2"), {two_cores});
  EXPECT_TRUE(plan.placement().layouts[0].oversubscribed);
  EXPECT_FALSE(plan.placement().layouts[1].oversubscribed);
}

TEST(Slots, AreALimitWhereStated) {
  EXPECT_THAT(placed("-H a:2,b:1 -n 4"), AllOf(HasSubstr("3 slots"), HasSubstr("--oversubscribe")));
  EXPECT_THAT(placed("-H a:1,b:4 -N 2"), HasSubstr("2 ranks on a: there is only 1 slot"));
  EXPECT_THAT(placed("-H a:2 -n 2 true : -n 1"), HasSubstr("after the earlier programs"));
  EXPECT_EQ(placed("-H a:2,b:1 -n 6 --oversubscribe"), "a a a a b b");
  EXPECT_EQ(placed("-H a:2,b:1 -n 6 --oversubscribe --map-by package"), "a a a a b b");
}

TEST(Slots, AreNotToBePassedAgainstTheUsersWord) {
  EXPECT_THAT(placed("-H a:2 -n 3 --nooversubscribe"), HasSubstr("drop --nooversubscribe"));
}

TEST(Words, MayBeCutShortInAnySpelling) {
  EXPECT_EQ(placed("-H a -n 2 --map-by soc"), placed("-H a -n 2 --map-by package"));
  EXPECT_THAT(placed("-H a -n 2 --map-by s"), HasSubstr("is not one of"));
}

TEST(Slots, OfZeroKeepAHostFree) {
  const std::string line = "--bind-to none --hostfile " + file_with("a slots=0\nb slots=2");
  EXPECT_EQ(placed(line), "b b");
  EXPECT_EQ(placed(line + " -N 1"), "b");
  EXPECT_EQ(placed(line + " -n 5 --oversubscribe"), "b b b b b");
}

TEST(Slots, NeverPassMaxSlots) {
  const std::string line =
      "--oversubscribe --hostfile " + file_with("a slots=1 max_slots=2\nb slots=1 max_slots=4");
  EXPECT_EQ(placed(line + " -n 6"), "a a b b b b");
  EXPECT_THAT(placed(line + " -n 7"), HasSubstr("max_slots"));
}

TEST(Slots, UnstatedSpreadEvenly) {
  const std::string file = " --bind-to none --hostfile " + file_with("a\nb");
  EXPECT_EQ(placed("-H a,b -n 7", {two_cores}), "a a a a b b b");
  EXPECT_EQ(placed("-n 4" + file), "a a b b");
  EXPECT_EQ(placed("-n 4 --map-by slot" + file), "a a a a");
  EXPECT_EQ(placed("-n 7" + file, {two_cores, small}), "a a b b b b b");
  EXPECT_EQ(placed("-H a:2,b -n 5 --bind-to none"), "a a b b b");
  EXPECT_EQ(placed("-H a,b --bind-to none -n 3 true : -n 1"), "a a b b");
  EXPECT_THAT(placed("-H a -n 3 --map-by slot:NOOVERSUBSCRIBE", {two_cores}), HasSubstr("2 slots"));
}

TEST(Count, IsTheSlotsOrTheCoresOrTheListedHosts) {
  const std::string file = "--hostfile " + file_with("a\nb");
  EXPECT_EQ(placed("-H a,b"), "a:0-7 b:0-7");
  EXPECT_EQ(placed(file, {two_cores, "core:1 pu:2"}), "a:0 a:1 b:0-1");
  EXPECT_EQ(placed(file + " --map-by slot:PE=3"), "a:0-2 a:4-6 b:0-2 b:4-6");
  EXPECT_EQ(placed(file + " --map-by hwthread", {"core:1 pu:2"}), "a:0 b:0");
  EXPECT_EQ(placed(file + " --use-hwthread-cpus", {"core:1 pu:2"}), "a:0 a:1 b:0 b:1");
}

TEST(Count, HasLimits) {
  EXPECT_THAT(placed("-H a -n 65536"), HasSubstr("65535"));
  EXPECT_THAT(placed("-H n[1-300] -N 65535"), HasSubstr("at most 16777216 ranks"));
}

TEST(Programs, HaveTheirOwnHosts) {
  const Plan plan(words_of("-H a:4 -n 1 true : -H b:2,c:3 -n 2"), {small});
  EXPECT_THAT(plan.placement().app_sizes, ElementsAre(1, 2));
  EXPECT_THAT(plan.placement().host_of_rank, ElementsAre(0, 1, 1));
  EXPECT_EQ(plan.placement().universe_size, 9);
  EXPECT_TRUE(plan.placement().layouts[plan.placement().layout_of_host[2]].seats.empty());
}

TEST(UnlikeHosts, EachFollowTheirOwnTopology) {
  EXPECT_EQ(placed("-H a,b --map-by ppr:1:numa", {small, medium}),
            "a:0-3 a:4-7 b:0-5 b:6-11 b:12-17 b:18-23");
  EXPECT_THAT(placed("-H a,b --map-by l3cache", {small, two_cores}),
              HasSubstr("b reports no l3cache"));
  EXPECT_EQ(placed("-H a,b --map-by node --bind-to l3cache:if-supported", {small, two_cores}),
            "a:0-1 b");
  EXPECT_EQ(placed("-H a,b --bind-to l3cache:if-supported", {small, two_cores}), "a:0-1 b");
}

TEST(Hydra, GoesRoundInBlocks) {
  const std::string unbound = " --bind-to none";
  EXPECT_EQ(placed("-hosts a,b -n 5" + unbound), "a b a b a");
  EXPECT_EQ(placed("-hosts a:2,b:1 -n 7" + unbound), "a a b a a b a");
  EXPECT_EQ(placed("-hosts a:1,b:1 -ppn 2 -n 6" + unbound), "a a b b a a");
  EXPECT_EQ(placed("-hosts a,b -ppn 2"), "a:0-3 a:4-7 b:0-3 b:4-7");
  EXPECT_EQ(placed("-hosts a:2,b:2 --bind-to none -n 3 true : -n 3"), "a a b b a a");
}

TEST(Hydra, GivesABlockEachTimeTheListComesBackToAHost) {
  const std::string unbound = " --bind-to none";
  EXPECT_EQ(placed("-hosts a,b,a,b -n 4" + unbound), "a b a b");
  EXPECT_EQ(placed("-hosts a,b,a -n 7" + unbound), "a b a a b a a");
  EXPECT_EQ(placed("-hosts a:1,b:2,a:1" + unbound), "a b b a");
  EXPECT_EQ(placed("-hosts a,b,a -ppn 2 -n 9" + unbound), "a a b b a a a a b");
  EXPECT_EQ(placed("-hosts a,a,b -ppn 2 -n 6" + unbound), "a a b b a a");
  EXPECT_EQ(placed("-hosts a,b,a --bind-to none -n 2 true : -n 3"), "a b a a b");
}

TEST(Hydra, GivesEachProgramWithNoCountOneLap) {
  EXPECT_EQ(placed("-hosts a,b --bind-to none true :"), "a b a b");
  EXPECT_EQ(placed("--bind-to none -f " + file_with("a\nb:2\n")), "a b b");
}

TEST(Hydra, GoesRoundTheCoresAgain) {
  EXPECT_EQ(placed("-hosts a -n 4 -bind-to core", {two_cores}), "a:0 a:1 a:0 a:1");
  EXPECT_THAT(placed("-H a -n 4 -bind-to core", {two_cores}), HasSubstr("overload-allowed"));
}

TEST(Hydra, MapsByAnObjectOnlyWithinAHost) {
  EXPECT_EQ(placed("-hosts a -n 4 -bind-to core -map-by socket"), "a:0 a:4 a:1 a:5");
  EXPECT_EQ(placed("-hosts a,b -n 4 -bind-to core -map-by socket"), "a:0 b:0 a:4 b:4");
}

TEST(Slots, AreOnlyALimitForAHostThatAListChoosesBare) {
  const auto among = "--bind-to none --hostfile " + file_with("a slots=4\nb slots=2\nc slots=4\n");
  EXPECT_EQ(placed(among + " -H b,a"), "b a");
  EXPECT_EQ(placed(among + " -H a,b -n 2"), "a b");
  EXPECT_EQ(placed(among + " -H a,b -n 6"), "a a a a b b");
  EXPECT_THAT(placed(among + " -H a,b -n 7"), HasSubstr("only 6 slots"));
}

TEST(Defaults, YieldToATypedOptionThatContradictsThem) {
  EXPECT_EQ(placed("-H a -n 2 --mca rmaps_bind_to none --map-by slot:PE=2"), "a:0-1 a:2-3");
  EXPECT_EQ(placed("-H a -n 2 --mca rmaps_bind_to package --cpus-per-rank 2"), "a:0-1 a:2-3");
  EXPECT_EQ(placed("-H a -n 2 --mca rmaps_map_by slot:PE=2 --bind-to none"), "a a");
  EXPECT_THAT(placed("-H a -n 2 --map-by slot:PE=2 --bind-to none"), HasSubstr("drop --bind-to"));
}

TEST(OpenMpi4, SpellingsWork) {
  EXPECT_EQ(placed("-H a -n 4 --map-by Socket --bind-to CORE --rank-by core"), "a:0 a:1 a:4 a:5");
  EXPECT_EQ(placed("-H a -n 4 --map-by ppr:2:socket --bind-to core --rank-by socket"),
            "a:0 a:4 a:1 a:5");
  EXPECT_EQ(placed("-H a:4,b:2 --map-by socket --bind-to core --rank-by socket:span"),
            "a:0 a:4 b:0 b:4 a:1 a:5");
  EXPECT_EQ(placed("-H a -n 2 --map-by core:pe=2"), "a:0-1 a:2-3");
  EXPECT_EQ(placed("-H a:2,b:2 -n 3 --map-by socket:PE=2,span"), "a:0-1 a:4-5 b:0-1");
  EXPECT_EQ(placed("-H a -n 2 --map-by core --bind-to socket"), "a:0-3 a:0-3");
  EXPECT_EQ(placed("-H a -n 2 --bind-to hwthread", {medium}), "a:0 a:1");
  EXPECT_EQ(placed("-H a -n 2 --cpu-list 5,2 --bind-to cpu-list:ordered"), "a:5 a:2");
  EXPECT_EQ(placed("-H a -N 2 --map-by socket"), "a:0-3 a:4-7");
}

TEST(CpuSet, ConfinesEveryRank) {
  EXPECT_EQ(placed("-H a -n 3 --cpu-set 3-4"), "a:3-4 a:3-4 a:3-4");
  EXPECT_EQ(placed("-H a -n 2 --cpu-set 2-5 --map-by package"), "a:2-3 a:4-5");
  EXPECT_EQ(placed("-H a -n 2 --cpu-set 2-5 --cpus-per-rank 2"), "a:2-3 a:4-5");
  EXPECT_THAT(placed("-H a --cpu-set 7-8"), HasSubstr("numbered 0 to 7"));
}

TEST(Binding, NeedsCpusUnlessOverloadIsAllowed) {
  EXPECT_THAT(placed("-H a -n 3 --bind-to core", {two_cores}), HasSubstr("core:overload-allowed"));
  EXPECT_EQ(placed("-H a -n 3 --map-by slot --bind-to core:overload-allowed", {two_cores}),
            "a:0 a:1 a:0");
  EXPECT_EQ(placed("-H a -n 1 --map-by slot:PE=6"), "a:0-5");
  EXPECT_THAT(placed("-H a -n 1 --map-by package:PE=6"), HasSubstr("6 cores each for only 0"));
}

TEST(Binding, CopesWithCachesSmallerThanACore) {
  EXPECT_EQ(
      placed("-H a -n 3 --map-by l1cache --bind-to core:overload-allowed", {"core:2 l1d:2 pu:1"}),
      "a:0-1 a:0-1 a:2-3");
}

TEST(NoLocal, LeavesThisHostOut) {
  EXPECT_EQ(placed("-H localhost:2,b:2 --map-by slot:NOLOCAL"), "b:0-3 b:4-7");
  EXPECT_THAT(placed("--map-by slot:NOLOCAL"), HasSubstr("no host"));
}

TEST(Parameters, YieldToOptions) {
  const std::string defaults = "-H a:2,b:2 --mca rmaps_map_by node --mca rmaps_bind_to core";
  EXPECT_EQ(placed(defaults), "a:0 b:0 a:1 b:1");
  EXPECT_EQ(placed(defaults + " --mca rmaps_rank_by slot"), "a:0 a:1 b:0 b:1");
  EXPECT_EQ(placed(defaults + " --map-by slot --bind-to none"), "a a b b");
  EXPECT_EQ(placed("-H a:1 -n 2 --mca rmaps_oversubscribe 1"), "a a");
  EXPECT_EQ(placed("-H a:1 -n 2 --mca rmaps_map_by :OVERSUBSCRIBE --map-by node"), "a a");
  EXPECT_EQ(placed("-H a -n 1 --mca rmaps_map_by ppr:1:numa --cpu-set 1"), "a:1");
}

TEST(Mistakes, AreNamed) {
  EXPECT_THAT(placed("--map-by sockte"),
              HasSubstr("--map-by sockte: 'sockte' is not one of slot,"));
  EXPECT_THAT(placed("--mca rmaps_bind_to x"), HasSubstr("rmaps_bind_to x (command line)"));
  EXPECT_THAT(placed("--mca rmaps_map_by ppr:2"), HasSubstr("ppr:COUNT:OBJECT"));
  EXPECT_THAT(placed("--map-by slot:PE=0"), HasSubstr("'0' is not a count"));
  EXPECT_THAT(placed("--map-by slot:PE"), HasSubstr("needs a value"));
  EXPECT_THAT(placed("--map-by rankfile"), HasSubstr("FILE="));
  EXPECT_THAT(placed("--map-by node:oversub:noover"), HasSubstr("contradict"));
  EXPECT_THAT(placed("--map-by seq -N 2"), HasSubstr("keep one"));
  EXPECT_THAT(placed("--map-by slot:PE=2 --bind-to package"), HasSubstr("drop --bind-to"));
  EXPECT_THAT(placed("--cpu-set 3-1"), HasSubstr("as in 0-3,8"));
  EXPECT_THAT(placed("-H a,b -N 1 -n 3"), HasSubstr("makes only 2"));
}

TEST(RankFile, ReadsAsPeopleSaveIt) {
  const std::string file = file_with(
      "\xEF\xBB\xBF# solver\r\nRANK 1 = B\tSlots = 1:0-1 # left\r\n\r\nrank 0=me@a slot=0, 2\r\n"
      "rank 3=b\r\nrank 2=a slot=P1\r\nrank 4=+n1 slot=0:3;1:0");
  EXPECT_EQ(placed("-H a,b --rankfile " + file), "a:0,2 b:4-5 a:4-7 b b:3-4");
}

TEST(RankFile, NamesTheHostsAndServesSeveralPrograms) {
  const std::string file = file_with("rank 0=b slot=1\nrank 1=a slot=1\nrank 2=b slot=1-2");
  EXPECT_EQ(placed("--rankfile " + file + " -n 1 true : -n 2"), "b:1 a:1 b:1-2");
}

TEST(RankFile, MistakesGiveTheLine) {
  const auto refusal = [](const std::string& second_line) {
    return placed("-H a:2 --rankfile " + file_with("rank 0=a slot=0\n" + second_line));
  };
  EXPECT_THAT(refusal("rank one=a slot=1"), HasSubstr(":2: expected a line"));
  EXPECT_THAT(refusal("rank 1=a slot="), HasSubstr(":2: expected a line"));
  EXPECT_THAT(refusal("rank 1=a slot=1 2"), HasSubstr(":2: slot= takes"));
  EXPECT_THAT(refusal("rank 0=a slot=1"), HasSubstr(":2: rank 0 is already placed on line 1"));
  EXPECT_THAT(refusal("rank 1=c slot=1"), HasSubstr(":2: c is not one of the job's hosts"));
  EXPECT_THAT(refusal("rank 1=a slot=2:0"), HasSubstr(":2: slot= names CPUs that a lacks"));
  EXPECT_THAT(refusal("rank 4000000000=a slot=1"), HasSubstr("does not place rank 1"));
  EXPECT_THAT(refusal("rank 1=a\nrank 2=a"), HasSubstr("3 ranks on a: there are only 2 slots"));
}

// The CPUs of each of two tasks of a Slurm job on one node.
std::string tasks(const std::string& line, int cpus_per_task, int cpus, const std::string& node) {
  const Plan plan(words_of(line), {node},
                  {{"SLURM_JOB_ID", "1"},
                   {"SLURM_JOB_NODELIST", "aa"},
                   {"SLURM_TASKS_PER_NODE", "2"},
                   {"SLURM_JOB_CPUS_PER_NODE", std::to_string(cpus)},
                   {"SLURM_CPUS_PER_TASK", std::to_string(cpus_per_task)}});
  return fmt::format("{} {}", plan.seat(0).cpus.size(), plan.seat(1).cpus.size());
}

TEST(CpusPerTask, SetsEachRanksShare) {
  EXPECT_EQ(tasks("", 3, 8, small), "3 3");
  EXPECT_EQ(tasks("", 4, 24, medium), "4 4");  // hardware threads
  EXPECT_EQ(tasks("", 4, 12, medium), "8 8");  // cores
}

TEST(CpusPerTask, GivesWayToTheHostAndToTheUser) {
  EXPECT_EQ(tasks("", 16, 32, small), "4 4");
  EXPECT_EQ(tasks("--bind-to core", 3, 8, small), "1 1");
  EXPECT_EQ(tasks("--bind-to none", 3, 8, small), "0 0");
}

TEST(Seq, ProgramsTakeTheListInTurn) {
  const std::string line = "--bind-to none --map-by seq:FILE=" + file_with("b\na\nb\nc");
  EXPECT_EQ(placed(line + " -n 1 true : -n 2"), "b a b");
  EXPECT_THAT(placed(line + " -n 5"), HasSubstr("each of 5 ranks, but has 4"));
}

}  // namespace
}  // namespace bugle::rmaps
