#include "launcher/ras/allocation.hpp"

#include <arpa/inet.h>
#include <fmt/format.h>
#include <ifaddrs.h>
#include <pwd.h>
#include <rapidcheck.h>
#include <unistd.h>

#include "launcher/ras/framework.hpp"
#include "launcher/ras/this_host.hpp"
#include "runtime/os/host_name.hpp"
#include "tests/text/fixtures.hpp"

namespace bugle::ras {
namespace {

using testing::ElementsAre;
using tests::refuses;

// A scheduler, as one would be added.
class Batch : public Allocator {
 public:
  explicit Batch(std::string hosts) : hosts_(std::move(hosts)) {}
  Mentions grant() const override { return parse_host_lists({hosts_}); }

 private:
  std::string hosts_;
};

mca::Offer<Allocator> open_batch(const mca::Settings&, const Context& context) {
  const auto hosts = value_of(*context.environment, "BATCH_HOSTS");
  if (hosts.empty()) return mca::Unavailable{"not in a batch job"};
  return std::make_unique<Batch>(hosts);
}

const mca::Component batch{framework, "batch", 90, "A test's scheduler.", open_batch};

// "user@host:slots/max_slots", with "?" for a listed host and "SELF" for this one.
std::string describe(const Allocation& allocation, std::size_t app = 0) {
  std::vector<std::string> words;
  for (const Share& share : allocation.apps.at(app).shares) {
    const Host& host = allocation.hosts.at(share.host);
    std::string word = host.user.empty() ? "" : host.user + "@";
    word += allocation.this_host == share.host ? "SELF" : host.name;
    if (share.slots) word += fmt::format(":{}", *share.slots);
    if (share.max_slots) word += fmt::format("/{}", *share.max_slots);
    words.push_back(share.listed ? word + "?" : word);
  }
  return fmt::to_string(fmt::join(words, " "));
}

Allocation allocation_of(const std::vector<HostSources>& apps, const mca::Settings& settings = {},
                         const Environment& environment = {}) {
  return allocate(apps, settings, environment, Resolve::no);
}

std::string listed(const std::string& list) { return describe(allocation_of({{.lists = {list}}})); }

std::string filed(const std::string& content, std::vector<std::string> lists = {}) {
  const tests::Folder folder;
  return describe(allocation_of({{std::move(lists), {folder.write("hosts", content)}}}));
}

TEST(HostList, StatesSlotsOnlyByCountOrRepetition) {
  EXPECT_EQ(listed("aa,bb"), "aa? bb?");
  EXPECT_EQ(listed("aa:2,bb"), "aa:2 bb?");
  EXPECT_EQ(listed("aa,AA,bb"), "aa:2 bb:1");
  EXPECT_EQ(listed("aa:2,bb:1,aa:3"), "aa:5 bb:1");
  EXPECT_EQ(listed("aa:*, bb:auto,"), "aa bb");
}

TEST(HostList, KeepsEachMentionInSequence) {
  EXPECT_THAT(allocation_of({{.lists = {"aa,bb", "aa"}}}).apps[0].sequence, ElementsAre(0, 1, 0));
}

TEST(HostList, UnderstandsDomainsAddressesAndUsers) {
  EXPECT_EQ(listed("aa.x.org:1,aa.y.org:1"), "aa.x.org:1 aa.y.org:1");
  EXPECT_EQ(listed("10.0.0.1:2,me@hh:3"), "10.0.0.1:2 me@hh:3");
  EXPECT_EQ(listed("[fd00::1]:4,FD00:0::1"), "fd00::1:5");
  EXPECT_EQ(listed("me@[fe80::1%eth0]"), "me@fe80::1%eth0?");
  EXPECT_THAT([] { listed("me@hh,you@hh"); }, refuses("two users, me and you"));
}

TEST(HostList, ExpandsRanges) {
  EXPECT_EQ(listed("nn[08-10,20]:2,zz"), "nn08:2 nn09:2 nn10:2 nn20:2 zz?");
  EXPECT_EQ(listed("r[1-2]n[9-10].x"), "r1n9.x? r1n10.x? r2n9.x? r2n10.x?");
  EXPECT_EQ(listed("10.0.0.[1-2]"), "10.0.0.1? 10.0.0.2?");
  EXPECT_EQ(allocation_of({{.lists = {"nn[1-8192]"}}}).hosts.size(), 8192);
}

TEST(HostList, RefusesWhatPassesALimit) {
  for (const char* list : {"n[0-4294967295]", "n[1-9999]m[1-9999]", "n[1-9]m[1-999999]"}) {
    EXPECT_THAT([&] { listed(list); }, refuses("limit of 1048576")) << list;
  }
  EXPECT_THAT([] { listed("aa:65536"); }, refuses("from 1 to 65535"));
  EXPECT_THAT([] { listed("aa:65535,aa:1"); }, refuses("aa add up to 65536"));
  EXPECT_THAT([] { listed(std::string(254, 'a')); }, refuses("longer than 253"));
}

TEST(HostList, RefusesMalformedEntries) {
  for (const char* list : {"",           ",",      "-oProxyCommand=x",
                           "-l@aa",      "aa;id",  "$(id)",
                           "a`b`",       "@aa",    "me@",
                           "me@-aa",     "aa:",    "aa:0",
                           "aa:-1",      "aa:2:3", ":4",
                           "4",          "n[3-1]", "n[1-",
                           "n[]",        "n[a-c]", "[fd00::1]4",
                           "fd00::1%;x", "+n0",    "^aa"}) {
    EXPECT_THAT([&] { listed(list); }, refuses("host list")) << list;
  }
}

TEST(HostList, NeverYieldsAnOptionOrShellText) {
  EXPECT_TRUE(rc::check([] {
    const auto letter = rc::gen::elementOf(std::string("aaab1122-.,:@[]%;$ '\n\\"));
    const auto list = *rc::gen::resize(8, rc::gen::container<std::string>(letter));
    try {
      for (const auto& [name, user] : allocation_of({{.lists = {list}}}).hosts) {
        RC_ASSERT(!name.empty() && !name.starts_with('-') && !user.starts_with('-'));
        RC_ASSERT((name + user).find_first_of(",@[];$ '\n\\") == std::string::npos);
      }
    } catch (const Error& error) {
      RC_ASSERT(std::string(error.what()).find('\n') == std::string::npos);
    }
  }));
}

TEST(HostFile, ReadsBothFamilies) {
  EXPECT_EQ(filed("aa slots=4 max_slots=8\nbb:2 user=me\ncc\ndd max-slots=3\nee slots=0\n"),
            "aa:4/8 me@bb:2 cc dd:3/3 ee:0");
  EXPECT_EQ(filed("aa\nbb\naa\n"), "aa:2 bb:1");
  EXPECT_EQ(filed("aa slots=2 max_slots=4\naa slots=2 max_slots=4\n"), "aa:4/8");
}

TEST(HostFile, ReadsFilesAsPeopleSaveThem) {
  EXPECT_EQ(filed("\xEF\xBB\xBF# mine\r\n\r\n  aa\tSLOTS = 4, Max-Slots=8#old\r\nbb: 2 // new"),
            "aa:4/8 bb:2");
  EXPECT_EQ(filed("aa\xC2\xA0slots=4\nbb : 2\nfd00:: slots=1\nnn[1, 3]:2"),
            "aa:4 bb:2 fd00:::1 nn1:2 nn3:2");
}

TEST(HostFile, GivesTheFileAndLineOfAnError) {
  for (const char* line : {"bb slots=x", "bb slots=", "bb 4", "bb cc", "bb slot=2", "slots=2",
                           "bb:2 slots=2", "bb slots=4 max_slots=2", "bb port=22", "bb user=-x"}) {
    EXPECT_THAT([&] { filed(fmt::format("aa\n\n{}\n", line)); }, refuses("/hosts:3: ")) << line;
  }
  EXPECT_THAT([] { filed("# nothing\n"); }, refuses("names no host"));
}

TEST(HostFile, IsNarrowedByAList) {
  const std::string file = "aa slots=4 max_slots=6\nbb slots=4\ncc\n";
  EXPECT_EQ(filed(file, {"BB,aa:2"}), "bb:4? aa:2/6");
  EXPECT_EQ(filed(file, {"aa:9,cc"}), "aa:4/6 cc?");
  EXPECT_THAT([&] { filed(file, {"dd"}); }, refuses("dd is not in the host file"));
}

TEST(HostFile, TheExampleIsValid) {
  const auto allocation =
      allocation_of({{.files = {TEST_SOURCE_DIR "/../../../etc/hostfile.example"}}});
  EXPECT_EQ(allocation.hosts.size(), 24);
}

TEST(ThisHost, IsOneHostUnderAllItsNames) {
  const auto allocation =
      allocation_of({{.lists = {"LocalHost,aa,127.0.0.9,[::1]", os::host_name()}}});
  EXPECT_EQ(describe(allocation), "SELF:4 aa:1");
  EXPECT_EQ(allocation.hosts[0].name, os::host_name());
  EXPECT_EQ(allocation.index_by_name.at("127.0.0.9"), 0);
  EXPECT_EQ(listed("127.example.org"), "127.example.org?");
}

TEST(ThisHost, IsAnotherHostUnderAnotherUser) {
  EXPECT_EQ(listed("localhost:1,someone@localhost:2"), "SELF:1 someone@localhost:2");
  if (const passwd* account = getpwuid(geteuid())) {
    EXPECT_EQ(listed(fmt::format("{}@localhost:1", account->pw_name)), "SELF:1");
  }
}

TEST(ThisHost, IsFoundByTheAddressOfAnInterface) {
  ifaddrs* first = nullptr;
  ASSERT_EQ(getifaddrs(&first), 0);
  HostSources sources;
  for (const auto* entry = first; entry != nullptr; entry = entry->ifa_next) {
    if (entry->ifa_addr == nullptr || entry->ifa_addr->sa_family != AF_INET) continue;
    sources.lists.emplace_back(
        inet_ntoa(reinterpret_cast<sockaddr_in*>(entry->ifa_addr)->sin_addr));
  }
  freeifaddrs(first);
  sources.lists.emplace_back("2001:db8::99");
  const auto allocation = allocate({sources}, {}, {}, Resolve::yes);
  EXPECT_EQ(allocation.hosts.size(), 2);
  EXPECT_EQ(allocation.this_host, 0);
}

// The resolver reads these short forms of addresses without asking any server.
TEST(ThisHost, IsFoundByTheResolverOnlyWhenAllowed) {
  const HostSources sources{.lists = {"127.1:1,192.0.513:1"}};
  EXPECT_EQ(describe(allocate({sources}, {}, {}, Resolve::yes)), "SELF:1 192.0.513:1");
  EXPECT_EQ(describe(allocate({sources}, {}, {}, Resolve::no)), "127.1:1 192.0.513:1");
}

TEST(Components, LocalServesAJobThatNamesNoHosts) {
  const auto allocation = allocation_of({{}});
  EXPECT_EQ(allocation.component, "local");
  EXPECT_EQ(describe(allocation), "SELF");
  EXPECT_THAT(
      [] {
        allocation_of({{.lists = {"aa"}}}, {{"ras", {"local", "test"}}});
      },
      refuses("aa is not in the allocation (ras local)"));
}

TEST(Components, TheDefaultFileYieldsToNamedHosts) {
  const tests::Folder folder;
  const mca::Settings settings{{"ras_hostlist_default_file", {folder.write("f", "aa:3"), "test"}}};
  EXPECT_EQ(describe(allocation_of({{}}, settings)), "aa:3");
  EXPECT_EQ(describe(allocation_of({{.lists = {"bb"}}}, settings)), "bb?");
}

TEST(Components, ASchedulersHostsAreNarrowedForEachProgram) {
  const auto allocation = allocation_of({{.lists = {"cc"}}, {.lists = {"bb:1,cc"}}}, {},
                                        {{"BATCH_HOSTS", "aa:4,bb:4,cc:2"}});
  EXPECT_EQ(allocation.component, "batch");
  EXPECT_EQ(describe(allocation, 0), "cc:2?");
  EXPECT_EQ(describe(allocation, 1), "bb:1 cc:2?");
  EXPECT_THAT(allocation.index_by_name,
              ElementsAre(testing::Pair("bb", 1), testing::Pair("cc", 0)));
}

TEST(Components, ProgramsShareAFileThatIsAPipe) {
  std::array<int, 2> ends{};
  ASSERT_EQ(pipe(ends.data()), 0);
  ASSERT_EQ(write(ends[1], "aa:2\n", 5), 5);
  close(ends[1]);
  const HostSources sources{.files = {fmt::format("/dev/fd/{}", ends[0])}};
  EXPECT_EQ(describe(allocation_of({sources, sources}), 1), "aa:2");
  close(ends[0]);
}

Environment in_slurm(Environment changes = {}) {
  changes.insert({{"SLURM_JOB_ID", "7"},
                  {"SLURM_JOB_NODELIST", "nn[08-10],zz"},
                  {"SLURM_JOB_CPUS_PER_NODE", "8(x3),4"},
                  {"SLURM_TASKS_PER_NODE", "2(x3),1"}});
  return changes;
}

std::string granted(const Environment& environment, std::vector<std::string> lists = {}) {
  return describe(allocation_of({{.lists = std::move(lists)}}, {}, environment));
}

TEST(Slurm, GivesASlotForEachTask) {
  EXPECT_EQ(granted(in_slurm()), "nn08:2 nn09:2 nn10:2 zz:1");
  EXPECT_EQ(granted(in_slurm({{"SLURM_STEP_ID", "4294967290"}})), "nn08:2 nn09:2 nn10:2 zz:1");
  EXPECT_EQ(granted(in_slurm({{"SLURM_TASKS_PER_NODE", ""}})), "nn08:8 nn09:8 nn10:8 zz:4");
}

TEST(Slurm, CountsCpusWhereAStepHasOverwrittenTheTasks) {
  Environment step = in_slurm(
      {{"SLURM_STEP_ID", "0"}, {"SLURM_STEP_NODELIST", "zz"}, {"SLURM_TASKS_PER_NODE", "1"}});
  EXPECT_EQ(granted(step), "nn08:8 nn09:8 nn10:8 zz:4");
  step["SLURM_CPUS_PER_TASK"] = "3";
  EXPECT_EQ(granted(step), "nn08:2 nn09:2 nn10:2 zz:1");
  step["SLURM_JOB_NODELIST"] = "zz";
  step["SLURM_JOB_CPUS_PER_NODE"] = "3";
  EXPECT_EQ(granted(step), "zz?");
}

TEST(Slurm, TakesTheTasksOfAStepOnAllNodes) {
  EXPECT_EQ(granted(in_slurm({{"SLURM_STEP_ID", "3"}, {"SLURM_STEP_NODELIST", "nn[08-10],zz"}})),
            "nn08:2 nn09:2 nn10:2 zz:1");
}

TEST(Slurm, TakesTheFirstPartOfAHeterogeneousJob) {
  EXPECT_EQ(granted({{"SLURM_JOB_ID", "3"},
                     {"SLURM_JOB_NODELIST_HET_GROUP_0", "aa"},
                     {"SLURM_JOB_NODELIST_HET_GROUP_1", "bb,cc"},
                     {"SLURM_TASKS_PER_NODE_HET_GROUP_0", "2"},
                     {"SLURM_TASKS_PER_NODE_HET_GROUP_1", "1(x2)"}}),
            "aa:2");
}

TEST(Slurm, IsNarrowedByHostLists) {
  const Environment on_zz = in_slurm({{"SLURMD_NODENAME", "zz"}});
  EXPECT_EQ(granted(on_zz, {"nn10,nn08:1,nn09:5,localhost"}), "nn10:2? nn08:1 nn09:2 SELF:1?");
  EXPECT_THAT([&] { granted(on_zz, {"yy"}); }, refuses("yy is not in the allocation"));
}

TEST(Slurm, NamesAMalformedOrContradictoryVariable) {
  const std::map<std::string, std::vector<std::string>> cases{
      {"SLURM_JOB_NODELIST", {"", "nn[1-", "aa,bb", "aa,aa,bb,cc", "aa:2,bb,cc,dd", "-x"}},
      {"SLURM_TASKS_PER_NODE", {"2(x3)", "2(x5)", "2(x4", "2(x)", "0(x4)", "1(x4294967295)", ","}},
      {"SLURM_JOB_CPUS_PER_NODE", {"four", "4"}},
      {"SLURM_JOB_NUM_NODES", {"3", "x"}},
      {"SLURM_CPUS_PER_TASK", {"0", "-1"}},
      {"SLURM_STEP_ID", {"x"}}};
  for (const auto& entry : cases) {
    for (const auto& value : entry.second) {
      EXPECT_THAT(
          [&] {
            granted(in_slurm({{entry.first, value}}));
          },
          refuses(entry.first))
          << value;
    }
  }
}

std::string granted_by_file(const std::string& variable, const std::string& content) {
  const tests::Folder folder;
  return granted({{variable, folder.write("hosts", content)}});
}

TEST(Pbs, GivesASlotForEachLine) {
  EXPECT_EQ(granted_by_file("PBS_NODEFILE", "aa\nbb\naa\n"), "aa:2 bb:1");
  EXPECT_EQ(granted_by_file("PBS_NODEFILE", "aa\r\nbb\r\n"), "aa:1 bb:1");
  EXPECT_THAT([] { granted_by_file("PBS_NODEFILE", "\n"); }, refuses("PBS_NODEFILE: "));
  EXPECT_THAT([] { granted({{"PBS_NODEFILE", "/nonexistent"}}); }, refuses("PBS_NODEFILE: "));
}

TEST(Lsf, ReadsPairsOrElseItsFile) {
  EXPECT_EQ(granted({{"LSB_MCPU_HOSTS", "aa 1 bb 2 aa 3 "}}), "aa:4 bb:2");
  EXPECT_EQ(granted_by_file("LSB_DJOB_HOSTFILE", "aa\naa\nbb\n"), "aa:2 bb:1");
  for (const char* pairs : {" ", "aa", "aa 2 bb", "aa bb", "aa 0", "-x 2"}) {
    EXPECT_THAT([&] { granted({{"LSB_MCPU_HOSTS", pairs}}); }, refuses("LSB_MCPU_HOSTS: "));
  }
}

TEST(GridEngine, AddsUpAHostsQueues) {
  EXPECT_EQ(granted_by_file("PE_HOSTFILE", "aa 2 a.q@aa UNDEFINED\nbb 1 a.q@bb 0,1\naa\t3 b.q\n"),
            "aa:5 bb:1");
  EXPECT_THAT([] { granted_by_file("PE_HOSTFILE", "aa 2\nbb\n"); }, refuses("hosts:2: expected"));
}

}  // namespace
}  // namespace bugle::ras
