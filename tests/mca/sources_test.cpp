#include "runtime/mca/sources.hpp"

#include "runtime/mca/parameter.hpp"
#include "tests/text/fixtures.hpp"

namespace bugle::mca {
namespace {

using testing::ElementsAre;
using testing::FieldsAre;
using testing::Key;
using tests::refuses;

const Parameter<std::string> plm{"plm", "", "Help."};
const Parameter<std::string> routed{"routed", "", "Help."};
const Parameter<std::string> agent{"plm_ssh_agent", "ssh", "Help."};
const Parameter<std::uint32_t> fan_out{"plm_ssh_fan_out", 64, "Help.", Range{1, 4096}};
const Parameter<double> silence{"daemon_silence_timeout", 30, "Help."};
const Parameter<bool> hints{"hints", true, "Help."};

Loaded given(const std::string& name, const std::string& value) {
  return load({.command_line = {{name, {value, "command line"}}}});
}

auto giving(const std::string& name, const std::string& value = "1") {
  return [=] { given(name, value); };
}

auto assigns(const std::string& name, const std::string& value) {
  return FieldsAre(name, FieldsAre(value, testing::_));
}

TEST(Parameter, IsItsSettingOrItsDefault) {
  EXPECT_EQ(fan_out({}), 64);
  EXPECT_EQ(fan_out(given("plm_ssh_fan_out", "4096").own), 4096);
  EXPECT_EQ(silence(given("daemon_silence_timeout", "0.5").own), 0.5);
  for (const auto* yes : {"1", "true", "YES", "On"}) EXPECT_TRUE(hints(given("hints", yes).own));
  for (const auto* no : {"0", "False", "no", "OFF"}) EXPECT_FALSE(hints(given("hints", no).own));
}

TEST(Parameter, RefusesBadValuesWithTheirSource) {
  for (const auto* bad : {"0", "4097", "-1", "", "8x", "1.5", "99999999999"}) {
    EXPECT_THAT(giving("plm_ssh_fan_out", bad), refuses("integer from 1 to 4096")) << bad;
  }
  EXPECT_THAT(giving("hints", "maybe"), refuses("command line: bad value \"maybe\" for hints"));
  EXPECT_THAT(giving("daemon_silence_timeout", "nan"), refuses("bad value"));
}

TEST(Sources, RankFromTheCommandLineDownToTheDefault) {
  const tests::Folder folder;
  Sources sources{.environment = {{"HOME", folder.path()}}, .prefix = folder.path()};
  const auto value = [&] { return agent(load(sources).own); };
  EXPECT_EQ(value(), "ssh");
  folder.write("etc/bugle-mca-params.conf", "plm_ssh_agent = system");
  EXPECT_EQ(value(), "system");
  const auto user = folder.write(".bugle/mca-params.conf", "plm_ssh_agent=a\nplm_ssh_agent=user");
  EXPECT_THAT(load(sources).own.at("plm_ssh_agent"), FieldsAre("user", user + ":2"));
  sources.tune_files = {folder.write("tune", "--mca plm_ssh_agent tune")};
  EXPECT_EQ(value(), "tune");
  sources.implied = {{"plm_ssh_agent", {"implied", ""}}};
  EXPECT_EQ(value(), "implied");
  sources.environment["BUGLE_MCA_plm_ssh_agent"] = "environment";
  EXPECT_EQ(value(), "environment");
  sources.command_line = {{"plm_ssh_agent", {"first", ""}}, {"plm_ssh_agent", {"last", ""}}};
  EXPECT_EQ(value(), "last");
}

TEST(Sources, MustHaveTheTuneFilesThatTheyName) {
  EXPECT_THAT([] { load({.tune_files = {"absent.conf"}}); }, refuses("absent.conf: No such file"));
}

TEST(Sources, AreTranslatedBeforeTheyAreChecked) {
  const auto rename = [](const Assignment& old) {
    EXPECT_EQ(old.name, "plm_rsh_agent");
    return std::vector<Assignment>{{"plm_ssh_agent", old.setting}};
  };
  const Sources sources{.environment = {{"BUGLE_MCA_PLM_RSH_AGENT", "rsh"}}, .translate = rename};
  EXPECT_EQ(agent(load(sources).own), "rsh");
}

TEST(Names, MisspeltOnesGetTheNearest) {
  EXPECT_THAT(giving("routd"),
              refuses("command line: unknown parameter routd; did you mean routed?"));
  EXPECT_THAT(giving("plm_ssh_agnet"), refuses("did you mean plm_ssh_agent?"));
  EXPECT_THAT(giving("plm_agent_command"), refuses("unknown parameter"));
  EXPECT_THAT(giving("deamon_silence_timout"), refuses("did you mean daemon_silence_timeout?"));
  EXPECT_THAT(giving("plm-ssh-agent"), refuses("did you mean plm_ssh_agent?"));
  EXPECT_THAT(giving("a=b"), refuses("is not a parameter name"));
}

TEST(Names, OthersBelongToTheLibrary) {
  for (const auto* name : {"pml", "bml", "btl_tcp_if_include", "coll_X", "vendor_Knob"}) {
    const auto loaded = given(name, "x");
    EXPECT_THAT(loaded.foreign, ElementsAre(Key(name)));
    EXPECT_THAT(loaded.own, ElementsAre());
  }
  EXPECT_THAT(given("BTL", "self").foreign, ElementsAre(Key("btl")));
}

TEST(Names, InBuglesOwnVariablesMustBeKnown) {
  const auto loading = [](const char* variable) { return load({.environment = {{variable, ""}}}); };
  EXPECT_THAT(loading("BUGLE_MCA_btl").foreign, ElementsAre(Key("btl")));
  EXPECT_THAT([&] { loading("BUGLE_MCA_vendor_knob"); },
              refuses("environment BUGLE_MCA_vendor_knob: unknown parameter"));
}

TEST(ParameterFile, ReadsAsPeopleSaveIt) {
  const tests::Folder folder;
  const auto file = folder.write("file",
                                 "\xEF\xBB\xBF# comment\r\n\r\n\ta\t=\t1 # why\r\n"
                                 "b=\"x = y\"\r\nc = ''\r\nd = \"/my ssh\" -v\r\ne =");
  EXPECT_THAT(read_parameter_file(file),
              ElementsAre(assigns("a", "1"), assigns("b", "x = y"), assigns("c", ""),
                          assigns("d", "\"/my ssh\" -v"), assigns("e", "")));
}

TEST(ParameterFile, TakesOptionsAsOpenMpiWritesThem) {
  const tests::Folder folder;
  const auto file = folder.write("file", "-mca a 1\t--mca b 'x y' -x C=\"z z\"\n-x D");
  EXPECT_THAT(read_parameter_file(file), ElementsAre(assigns("a", "1"), assigns("b", "x y"),
                                                     assigns("-x", "C=z z"), assigns("-x", "D")));
}

TEST(ParameterFile, NamesTheLineThatIsWrong) {
  const tests::Folder folder;
  const auto reading = [&](const std::string& line) {
    return [file = folder.write("file", "\n" + line)] { read_parameter_file(file); };
  };
  EXPECT_THAT(reading("routed radix"), refuses("file:2: expected NAME = VALUE"));
  EXPECT_THAT(reading("a = \"b"), refuses("file:2: a quote is not closed"));
  EXPECT_THAT(reading("--mca routed"), refuses("file:2: --mca needs a name and a value"));
  EXPECT_THAT(reading("-np 4"), refuses("file:2: expected --mca"));
}

}  // namespace
}  // namespace bugle::mca
