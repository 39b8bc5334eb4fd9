#include <sys/wait.h>

#include <nlohmann/json.hpp>

#include "tests/text/fixtures.hpp"

namespace bugle {
namespace {

using nlohmann::json;
using testing::AllOf;
using testing::FieldsAre;
using testing::HasSubstr;
using testing::StartsWith;

// Runs a copy of bugle-info in a prefix of its own, which is also its home.
class Info : public testing::Test {
 protected:
  struct Outcome {
    int status;
    std::string output;
  };

  void SetUp() override {
    std::filesystem::create_directory(prefix.path() / "bin");
    std::filesystem::copy(BUGLE_INFO, prefix.path() / "bin");
  }

  Outcome run(const std::string& arguments, const std::string& variables = "") const {
    const auto command = fmt::format("cd '{}' && env -i HOME=. {} bin/bugle-info >output 2>&1 {}",
                                     prefix.path().string(), variables, arguments);
    const int status = std::system(command.c_str());
    std::ifstream output(prefix.path() / "output");
    return {WEXITSTATUS(status), {std::istreambuf_iterator<char>(output), {}}};
  }

  json ask(const std::string& arguments, const std::string& variables = "") const {
    return json::parse(run("--json " + arguments, variables).output);
  }

  tests::Folder prefix;
};

TEST_F(Info, SaysWhoWinsAndWhy) {
  auto routed = ask("--mca routed ^debruijn -mca routed_radix_priority -1")["frameworks"]["routed"];
  EXPECT_EQ(routed["debruijn"]["priority"], 70);
  EXPECT_EQ(routed["debruijn"]["reason"], "left out by routed = ^debruijn (command line)");
  EXPECT_EQ(routed["binomial"]["selected"], true);
  EXPECT_EQ(routed["radix"]["priority"], -1);
  EXPECT_EQ(routed["radix"]["selected"], false);
  EXPECT_THAT(run(""), FieldsAre(0, HasSubstr("* debruijn")));
}

TEST_F(Info, GivesEachValueItsSource) {
  prefix.write("etc/bugle-mca-params.conf", "\nrouted = radix\nbtl = caf\xE9\n");
  auto answer = ask("", "BUGLE_MCA_routed_radix_fan_out=8");
  auto& parameters = answer["parameters"];
  EXPECT_EQ(parameters["routed"]["value"], "radix");
  EXPECT_THAT(parameters["routed"]["source"], testing::EndsWith("/etc/bugle-mca-params.conf:2"));
  EXPECT_EQ(parameters["routed_radix_fan_out"]["source"],
            "environment BUGLE_MCA_routed_radix_fan_out");
  EXPECT_EQ(parameters["routed_direct_priority"]["source"], "default");
  EXPECT_EQ(answer["library_parameters"]["btl"]["value"], "caf\uFFFD");
}

TEST_F(Info, MeasuresRoutesAndAdmitsToSampling) {
  EXPECT_EQ(ask("--routes 64"), R"({"component": "debruijn", "daemons": 64, "max_hops": 3,
                                    "max_links": 8, "exact": true, "examined_daemons": 64})"_json);
  EXPECT_THAT(run("--routes 5000 --mca routed direct").output,
              AllOf(HasSubstr("max links  4999"), HasSubstr("a sample")));
}

TEST_F(Info, RefusesBadInputInOneLine) {
  for (const auto* arguments : {"--routes 0", "--routes 1048577", "--routes -4", "--routes ''",
                                "--mca routed", "--mca routd radix", "--tune absent", "--jsno"}) {
    EXPECT_THAT(run(arguments), FieldsAre(2, testing::MatchesRegex("bugle-info: [^\n]+\n")))
        << arguments;
  }
}

TEST_F(Info, HasHelpAndAVersion) {
  EXPECT_THAT(run("--help"), FieldsAre(0, HasSubstr("--routes N")));
  EXPECT_THAT(run("--version"), FieldsAre(0, StartsWith("bugle-info " BUGLE_VERSION)));
}

}  // namespace
}  // namespace bugle
