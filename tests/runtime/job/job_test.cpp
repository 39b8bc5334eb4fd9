#include "runtime/job/job.hpp"

#include <gmock/gmock.h>

#include <array>
#include <cstdio>

#include "runtime/job/share.hpp"
#include "tests/runtime/job/generators.hpp"

namespace bugle {
namespace {

using testing::ElementsAre;
using testing::FieldsAre;
using tests::any_between;
using Hosts = std::vector<HostIndex>;

Hosts dealt(std::uint32_t ranks, std::uint32_t hosts, std::uint32_t at_a_time) {
  Hosts map(ranks);
  for (Rank rank = 0; rank < ranks; ++rank) map[rank] = rank / at_a_time % hosts;
  return map;
}

// Regular stretches, as the programs of one job make. Short ones make it irregular.
Hosts any_map() {
  Hosts map;
  for (auto stretches = any_between(1, 6); stretches > 0; --stretches) {
    const auto first = any_between(0, 3);
    for (const auto host : dealt(any_between(1, 20), any_between(1, 4), any_between(1, 3))) {
      map.push_back(first + host);
    }
  }
  return map;
}

// As MPICH reads it: each block is a first host, a count of hosts, and the ranks on each.
Hosts read_mapping(const std::string& mapping, std::size_t size) {
  if (!mapping.starts_with("(vector,")) return {};
  const char* rest = mapping.c_str() + mapping.find(',');
  Hosts map;
  unsigned first = 0;
  unsigned hosts = 0;
  unsigned each = 0;
  for (int used = 0; std::sscanf(rest, ",(%u,%u,%u)%n", &first, &hosts, &each, &used) == 3;) {
    for (unsigned seat = 0; seat < hosts * each; ++seat) map.push_back(first + seat / each);
    rest += used;
  }
  if (map.empty() || std::string_view(rest) != ")") return {};
  for (std::size_t rank = 0; map.size() < size; ++rank) map.push_back(map[rank]);
  map.resize(size);
  return map;
}

Hosts by_first_use(Hosts map) {
  std::map<HostIndex, HostIndex> numbers;
  for (auto& host : map) host = numbers.emplace(host, numbers.size()).first->second;
  return map;
}

TEST(RankMap, ExpandsToWhatWasCompressed) {
  EXPECT_THAT(expand(compress({})), testing::IsEmpty());
  EXPECT_TRUE(rc::check([] {
    const auto map = any_map();
    RC_ASSERT(expand(compress(map)) == map);
  }));
}

TEST(RankMap, HoldsAMillionRegularRanksInAFewRuns) {
  EXPECT_THAT(compress(dealt(1 << 20, 8192, 128)).runs, ElementsAre(FieldsAre(0, 8192, 128, 1)));
  EXPECT_THAT(compress(dealt(1 << 20, 8192, 1)).runs, ElementsAre(FieldsAre(0, 8192, 1, 128)));
  const auto ragged = dealt(1'000'003, 8192, 4);
  const auto map = compress(ragged);
  EXPECT_LE(map.runs.size(), 3U);
  EXPECT_TRUE(expand(map) == ragged);
}

TEST(ProcessMapping, IsShortForRegularMaps) {
  EXPECT_EQ(process_mapping(dealt(4, 1, 1)), "(vector,(0,1,4))");
  EXPECT_EQ(process_mapping(dealt(8, 2, 4)), "(vector,(0,2,4))");
  EXPECT_EQ(process_mapping(Hosts{7, 7, 3, 3, 5}), "(vector,(0,2,2),(2,1,1))");
  EXPECT_EQ(process_mapping(dealt(100'003, 1000, 1)), "(vector,(0,1000,1))");
}

TEST(ProcessMapping, TellsAReaderThatRepeatsItWhereEveryRankIs) {
  EXPECT_TRUE(rc::check([] {
    const auto map = any_map();
    RC_ASSERT(read_mapping(process_mapping(map), map.size()) == by_first_use(map));
  }));
}

Job job_on_daemons_0_and_5() {
  return {.hosts = {{"a", 0, 1}, {"b", 5, 0}},
          .layouts = {{.oversubscribed = true}, {}},
          .app_sizes = {2, 1, 3},
          .map = compress(Hosts{0, 1, 1, 0, 0, 1})};
}

Share share_of(DaemonId daemon) {
  if (auto share = Share::of(job_on_daemons_0_and_5(), daemon)) return *share;
  throw std::logic_error("that daemon has no share");
}

TEST(Share, IsNothingForAnIdleDaemon) { EXPECT_FALSE(Share::of(job_on_daemons_0_and_5(), 1)); }

TEST(Share, KnowsItsOwnHostAndRanks) {
  const auto share = share_of(5);
  EXPECT_EQ(share.host(), 1U);
  EXPECT_EQ(share.host_name(), "b");
  EXPECT_TRUE(share.layout().oversubscribed);
  EXPECT_THAT(share.ranks(), ElementsAre(1, 2, 5));
}

TEST(Share, KnowsEveryRanksDaemonAndProgram) {
  const auto share = share_of(0);
  std::vector<DaemonId> daemons;
  std::vector<std::uint32_t> apps;
  for (Rank rank = 0; rank < share.size(); ++rank) {
    daemons.push_back(share.daemon_of(rank));
    apps.push_back(share.app_of(rank));
  }
  EXPECT_THAT(daemons, ElementsAre(0, 5, 5, 0, 0, 5));
  EXPECT_THAT(apps, ElementsAre(0, 0, 1, 2, 2, 2));
  EXPECT_EQ(share.first_rank_of(2), 3U);
}

TEST(Environment, IsReadUpToTheFirstEqualsSign) {
  const std::array<const char*, 5> entries{"A=b=c", "EMPTY=", "junk", "A=later", nullptr};
  EXPECT_EQ(read_environment(entries.data()), (Environment{{"A", "b=c"}, {"EMPTY", ""}}));
}

TEST(Environment, PutsTheProgramsOverTheUsersOverTheLogins) {
  const Programs programs{.environment = {{"A", "user"}, {"B", "user"}}};
  const Environment login{{"A", "login"}, {"B", "login"}, {"C", "login"}};
  EXPECT_EQ(user_environment(programs, {.variables = {{"A", ""}}}, login),
            (Environment{{"A", ""}, {"B", "user"}, {"C", "login"}}));
}

TEST(Environment, KeepsOnlyTheLoginsIdentityWhenNothingIsInherited) {
  const Programs programs{.environment = {{"B", "user"}}};
  const App app{.variables = {{"A", "app"}}, .inherits_environment = false};
  const Environment login{{"HOME", "/h"}, {"SSH_TTY", "t"}, {"HOMEWORK", "x"}, {"C", "login"}};
  EXPECT_EQ(user_environment(programs, app, login),
            (Environment{{"A", "app"}, {"HOME", "/h"}, {"SSH_TTY", "t"}}));
}

TEST(Environment, LosesAnOuterJobButNotTheUsersOwnSettings) {
  const Environment users{{"OMPI_MCA_btl", "self"}, {"PMIX_MCA_gds", "hash"}, {"PMI_DEBUG", "1"}};
  auto ranks = users;
  ranks.insert({{std::string(added_variables), "BUGLE_RANK,OMPI_MCA_pml"},
                {"BUGLE_RANK", "3"},
                {"OMPI_MCA_pml", "^ucx"},
                {"PMI_FD", "3"},
                {"PMI_RANK", "3"},
                {"PMIX_NAMESPACE", "outer"},
                {"PMIX_SERVER_URI41", "outer"}});
  EXPECT_EQ(without_outer_job(ranks), users);
  EXPECT_EQ(without_outer_job(users), users);
}

}  // namespace
}  // namespace bugle
