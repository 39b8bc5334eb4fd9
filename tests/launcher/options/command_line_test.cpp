#include <rapidcheck.h>

#include <sstream>

#include "launcher/options/option.hpp"
#include "tests/launcher/options/fixtures.hpp"

namespace bugle::options {
namespace {

TEST(Syntax, ReadsEverySpellingOfAValue) {
  for (const char* count : {"-n 4", "-np 4", "--np 4", "--n 4", "-c 4", "--np=4", "-n4", "-np4"}) {
    EXPECT_EQ(request_of(std::string(count) + " app").apps.at(0).ranks, 4) << count;
  }
}

TEST(Syntax, LeavesAProgramsArgumentsAlone) {
  const auto request = parse({"bugle", "--", "-odd", "-n", "", "a b\n", "--help"}, {}, {});
  EXPECT_THAT(request.apps.at(0).argv, ElementsAre("-odd", "-n", "", "a b\n", "--help"));
  EXPECT_EQ(request.apps[0].ranks, std::nullopt);
}

TEST(Syntax, KeepsEachProgramsOptionsApart) {
  const auto apps = request_of("-n 1 --wdir /a one x : -n 2 --path /b two :").apps;
  ASSERT_EQ(apps.size(), 2);
  EXPECT_THAT(apps[0].argv, ElementsAre("one", "x"));
  EXPECT_EQ(std::tie(apps[0].ranks, apps[0].wdir, apps[0].path), std::tuple(1, "/a", ""));
  EXPECT_EQ(std::tie(apps[1].ranks, apps[1].wdir, apps[1].path), std::tuple(2, "", "/b"));
}

TEST(Syntax, AJobWideOptionHasOneValue) {
  EXPECT_EQ(request_of("--map-by core --map-by node a : --map-by node b").placement.map_by, "node");
  EXPECT_THAT(parsing("--map-by core a : --map-by node b"), refuses("the whole job"));
  EXPECT_THAT(parsing("--mca btl tcp a : --mca btl self b"), refuses("the whole job"));
}

TEST(Syntax, NamesWhatIsWrong) {
  for (const auto& [line, words] : std::initializer_list<std::pair<const char*, const char*>>{
           {"", "no program"},
           {"-n 2", "no program"},
           {"a : -n 2", "program is missing"},
           {"a : : b", "program is missing"},
           {"-n", "-n needs N"},
           {"-n 0 a", "-n 0: expected a whole number from 1"},
           {"-n two a", "-n two: expected"},
           {"-n 99999999999 a", "to 16777216"},
           {"-n 16777216 a : -n 1 b", "past the limit"},
           {"--hostfile= a", "empty word"},
           {"--mca btl", "--mca needs NAME VALUE"},
           {"--oversubscribe=1 a", "takes no value"},
           {"--oversubscibe a", "did you mean --oversubscribe?"},
           {"\u2013n 2 a", "typographic dash"},
           {"--json a", "add --dry-run"},
           {"-n 2 --stdin 2 a", "last rank is 1"}}) {
    EXPECT_THAT(parsing(line), refuses(words)) << line;
  }
}

TEST(Hosts, AProgramWithoutHostsHasTheJobs) {
  const auto apps = request_of("-H aa -H bb one : two : --hostfile f three").apps;
  EXPECT_THAT(apps[1].hosts.lists, ElementsAre("aa", "bb"));
  EXPECT_THAT(apps[2].hosts.lists, IsEmpty());
  EXPECT_THAT(apps[2].hosts.files, ElementsAre("f"));
}

TEST(Hosts, HydrasSpellingsWrapAround) {
  for (const char* line : {"-hosts aa app", "-f file app", "-ppn 2 app"}) {
    EXPECT_TRUE(request_of(line).placement.wrap_around) << line;
  }
  for (const char* line : {"-host aa app", "-machinefile file app", "-hostfile file app"}) {
    EXPECT_FALSE(request_of(line, {}, "mpiexec").placement.wrap_around) << line;
    EXPECT_TRUE(request_of(line, {}, "/bin/mpiexec.hydra").placement.wrap_around) << line;
  }
  const Environment hydra{{"HYDRA_HOST_FILE", "file"}};
  EXPECT_TRUE(request_of("app", hydra).placement.wrap_around);
  EXPECT_FALSE(request_of("-H aa app", hydra).placement.wrap_around);
}

TEST(Placement, OlderSpellingsBecomeDirectives) {
  const auto older = request_of("--bynode --bind-to-socket -pernode --nolocal a").placement;
  EXPECT_EQ(
      std::tie(older.map_by, older.rank_by, older.bind_to, older.ranks_per_host, older.no_local),
      std::tuple("node", "node", "package", 1, true));
  const auto hydra = request_of("-bind-to core:2 -map-by socket:1 a").placement;
  EXPECT_EQ(std::tie(hydra.map_by, hydra.bind_to, hydra.cpus_per_rank),
            std::tuple("socket", "core", 2));
  EXPECT_EQ(request_of("--ppr 2:numa a").placement.map_by, "ppr:2:numa");
  EXPECT_THAT(parsing("-bind-to user:0,1 a"), refuses("--rankfile"));
}

TEST(Streams, PrefixesHaveThePeersFormats) {
  for (const auto& [options, prefix] : std::initializer_list<std::pair<std::string, const char*>>{
           {"--tag-output", "[%g,%r]<%s>:"},
           {"--tag-output --timestamp-output", "%t[%g,%r]<%s>:"},
           {"--output TAG,timestamp", "[%t][%g,%r]<%s>: "},
           {"--output rank:raw", "[%r]<%s>: "},
           {"-l", "[%r] "},
           {"-prepend-pattern %g.%r@%h+%t%%", "%G.%r@%h+%e%%"}}) {
    EXPECT_EQ(request_of(options + " a").output.line_prefix, prefix);
  }
  EXPECT_THAT(parsing("-prepend-pattern %x a"), refuses("\"%x\" is not one of"));
  EXPECT_THAT(parsing("--output xml a"), refuses("\"xml\" is not supported"));
}

TEST(Streams, FilesHaveThePeersLayouts) {
  const auto files = [](const std::string& options) {
    const auto output = request_of(options + " a").output;
    return std::tuple(output.stdout_file, output.stderr_file, output.copy_to_terminal);
  };
  EXPECT_EQ(files("--output-filename 5%"),
            std::tuple("5%%/%g/rank.%R/stdout", "5%%/%g/rank.%R/stderr", true));
  EXPECT_EQ(files("--output-filename d:nojobid"),
            std::tuple("d/rank.%R/stdout", "d/rank.%R/stderr", true));
  EXPECT_EQ(files("--output file=a:b:NOCOPY"), std::tuple("a:b.%g.%R.out", "a:b.%g.%R.err", false));
  EXPECT_EQ(files("-outfile-pattern o.%r"), std::tuple("o.%r", "", false));
}

TEST(Streams, InputGoesWhereAsked) {
  EXPECT_EQ(request_of("--stdin 3 a").input_rank, 3);
  EXPECT_EQ(request_of("--stdin all a").input_to, InputTo::all);
  EXPECT_EQ(request_of("--stdin none a").input_to, InputTo::none);
}

TEST(Timeout, TheOptionOverridesTheVariable) {
  const Environment environment{{"MPIEXEC_TIMEOUT", "7"}};
  EXPECT_EQ(request_of("a", environment).timeout, std::chrono::seconds(7));
  EXPECT_EQ(request_of("--timeout 3 a", environment).timeout, std::chrono::seconds(3));
  EXPECT_EQ(request_of("--rtos timeout=4 a", environment).timeout, std::chrono::seconds(4));
  EXPECT_EQ(request_of("--timeout 0 a", environment).timeout, std::nullopt);
  EXPECT_THAT(parsing("a", {{"MPIEXEC_TIMEOUT", "soon"}}), refuses("MPIEXEC_TIMEOUT: soon"));
}

TEST(AppFile, IsReadAsPeopleSaveIt) {
  const tests::Folder folder;
  const auto file = folder.write("apps",
                                 "\xEF\xBB\xBF# mine\r\n-genv A 1\r\n\r\n"
                                 "-np 2\t-H bb one 'a b' \"c\\\"\" '' $X \"#1\" # two\r\n"
                                 "// both\r\n-x B=2 \\\r\n  two : -n 3 three //a/b : //last\r\n");
  const auto apps = request_of("-n 5 -H aa --app " + file).apps;
  ASSERT_EQ(apps.size(), 3);
  EXPECT_THAT(apps[0].argv, ElementsAre("one", "a b", "c\"", "", "$X", "#1"));
  EXPECT_THAT(apps[2].argv, ElementsAre("three", "//a/b"));
  EXPECT_THAT(apps[0].hosts.lists, ElementsAre("bb"));
  EXPECT_THAT(apps[1].hosts.lists, ElementsAre("aa"));
  EXPECT_EQ(std::tie(apps[0].ranks, apps[1].ranks, apps[2].ranks), std::tuple(2, 5, 3));
  EXPECT_THAT(apps[1].variables, ElementsAre(Pair("A", "1"), Pair("B", "2")));
  EXPECT_THAT(apps[2].variables, ElementsAre(Pair("A", "1")));
}

TEST(AppFile, GivesTheFileAndLineOfAnError) {
  const tests::Folder folder;
  for (const std::string line :
       {"-n x b", "-n 2", "--nope b", "b 'open", "--app f", "--mca plm x b"}) {
    const auto file = folder.write("apps", "a\n\n" + line);
    EXPECT_THAT(parsing("-configfile " + file), refuses("/apps:3: ")) << line;
  }
  EXPECT_THAT(parsing("--app " + folder.write("empty", "# none")), refuses("names no program"));
  EXPECT_THAT(parsing("--app f a"), refuses("both in f and on the command line"));
}

void for_each_name(const std::function<void(const Option&, const std::string&)>& visit) {
  for (const Group* group : groups()) {
    for (const Option& option : group->options) {
      for (const auto& name : text::split(option.names, " ")) visit(option, name);
    }
  }
}

TEST(Table, EachNameHasOneMeaning) {
  for_each_name([](const Option& option, const std::string& name) {
    EXPECT_EQ(find_option(name), &option) << name;
    if (option.support == Support::refused) {
      EXPECT_THAT(parsing(name + " a"), refuses(name + " is not supported; "));
    } else if (option.support != Support::accepted) {
      EXPECT_NE(option.act, nullptr) << name;
    }
  });
}

TEST(Table, AnyWordsGiveARequestOrAMessage) {
  std::vector<std::string> pool;
  for_each_name([&](const Option&, const std::string& name) { pool.push_back(name); });
  EXPECT_TRUE(rc::check([&] {
    const auto value =
        rc::gen::element<std::string>("", "1", ":", "-", "--", "=", "%", "x=\n", "*");
    std::vector<std::string> words{"bugle", *rc::gen::elementOf(pool), *value, *value, *value};
    try {
      const auto request = parse(words, {}, {});
      RC_ASSERT(!request.apps.empty() || !request.answer.empty());
    } catch (const Error& error) {
      RC_ASSERT(error.status() == status::bad_input);
    }
  }));
}

std::string manual_row(const Option& option) {
  constexpr std::array verdicts{"program", "job", "accepted", "refused"};
  std::string names;
  for (const auto& name : text::split(option.names, " ")) names += "`" + name + "` ";
  return fmt::format("| {}{}{}| {} | {} |\n", names, option.values,
                     option.values.empty() ? "" : " ",
                     verdicts.at(static_cast<std::size_t>(option.support)), option.meaning);
}

TEST(Table, IsTheOneInTheManual) {
  std::ostringstream page;
  page << std::ifstream(TEST_SOURCE_DIR "/../../../docs/options.md").rdbuf();
  for (const Group* group : groups()) {
    auto table =
        fmt::format("### {}\n\n| option | scope | meaning |\n| --- | --- | --- |\n", group->title);
    for (const Option& option : group->options) table += manual_row(option);
    EXPECT_NE(page.str().find(table + "\n"), std::string::npos) << "docs/options.md lacks\n"
                                                                << table;
  }
}

TEST(Help, FitsTwoScreensAndNamesOnlyOptionsThatWork) {
  const auto help = request_of("--help").answer;
  EXPECT_LE(std::ranges::count(help, '\n'), 50);
  for (const auto& line : text::split(help, "\n")) EXPECT_LE(line.size(), 80) << line;
  for (const auto& word : text::split(help, " ,[]\n")) {
    if (!word.starts_with('-')) continue;
    ASSERT_NE(find_option(word), nullptr) << word;
    EXPECT_NE(find_option(word)->support, Support::refused) << word;
  }
  EXPECT_THAT(request_of("--help all").answer, HasSubstr("-prepend-pattern PATTERN"));
  EXPECT_EQ(request_of("--version").answer, "bugle " BUGLE_VERSION "\n");
}

}  // namespace
}  // namespace bugle::options
