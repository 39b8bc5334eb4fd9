#include "launcher/options/foreign_parameters.hpp"
#include "runtime/mca/framework.hpp"
#include "runtime/mca/parameter.hpp"
#include "tests/launcher/options/fixtures.hpp"

namespace bugle::options {
namespace {

// Stand-ins for what the rest of Bugle declares.
constexpr mca::Framework<int, int> plm{"plm", ""};
const mca::Component ssh{
    plm, "ssh", 10, "",
    [](const mca::Settings&, const int&) -> mca::Offer<int> { return std::make_unique<int>(); }};
const std::array<mca::Parameter<std::string>, 7> parameters{{{"plm_ssh_agent", "", ""},
                                                             {"plm_ssh_args", "", ""},
                                                             {"plm_ssh_fan_out", "", ""},
                                                             {"session_tmpdir", "", ""},
                                                             {"rmaps_map_by", "", ""},
                                                             {"rmaps_bind_to", "", ""},
                                                             {"rmaps_oversubscribe", "", ""}}};

std::string settings_of(const std::string& options, const Environment& environment = {}) {
  std::string text;
  for (const auto& [name, setting] : request_of(options + " app", environment).settings) {
    text += name + "=" + setting.value + ";";
  }
  return text;
}

Environment variables_of(const std::string& options, const Environment& environment = {}) {
  return request_of(options + " app", environment).apps.back().variables;
}

TEST(Variables, AreSetOrPassedOn) {
  const Environment own{{"A", "1"}, {"FOO1", "2"}, {"FOO2", ""}, {"OTHER", "3"}};
  EXPECT_EQ(variables_of("-x A -x FOO* -x B=x=y -x C= -genv D=4 -env E 5=6", own),
            (Environment{{"A", "1"},
                         {"B", "x=y"},
                         {"C", ""},
                         {"D", "4"},
                         {"E", "5=6"},
                         {"FOO1", "2"},
                         {"FOO2", ""}}));
  EXPECT_THAT(request_of("-x NOPE app").notes, ElementsAre(HasSubstr("NOPE")));
  EXPECT_THAT(parsing("-x =1 app"), refuses("variable's name"));
}

TEST(Variables, HaveEachFamilysScope) {
  const auto apps = request_of("-x A=1 -env B 1 one : -x A=2 -genv C 2 two : three").apps;
  EXPECT_EQ(apps[0].variables, (Environment{{"A", "1"}, {"B", "1"}, {"C", "2"}}));
  EXPECT_EQ(apps[1].variables, (Environment{{"A", "2"}, {"C", "2"}}));
  EXPECT_EQ(apps[2].variables, (Environment{{"A", "1"}, {"C", "2"}}));
}

TEST(Variables, CanBeHeldBack) {
  const auto apps =
      request_of("-genvlist A,Z one : -envnone two : -envall three", {{"A", "1"}, {"B", "2"}}).apps;
  EXPECT_THAT(apps[0].variables, ElementsAre(Pair("A", "1")));
  EXPECT_THAT(apps[1].variables, IsEmpty());
  EXPECT_FALSE(apps[0].inherit_environment || apps[1].inherit_environment);
  EXPECT_TRUE(apps[2].inherit_environment);
}

TEST(Variables, CanBeExtended) {
  EXPECT_EQ(
      variables_of("--prefix /mpi --append-env L[,] b", {{"PATH", "/bin"}, {"L", "a"}}),
      (Environment{{"L", "a,b"}, {"LD_LIBRARY_PATH", "/mpi/lib"}, {"PATH", "/mpi/bin:/bin"}}));
}

TEST(LibraryParameters, ReachTheRanks) {
  EXPECT_EQ(variables_of("--mca btl self,tcp --pmixmca gds hash", {{"OMPI_MCA_btl", "sm"}}),
            (Environment{{"OMPI_MCA_btl", "self,tcp"}, {"PMIX_MCA_gds", "hash"}}));
}

TEST(LibraryParameters, FromATuneFileYieldToTheUser) {
  const tests::Folder folder;
  const auto file = folder.write("tune", "--mca btl tcp -x A=1 -x B=1 -x C\npml = ob1\n");
  EXPECT_EQ(variables_of("-x B=2 --tune " + file, {{"OMPI_MCA_btl", "sm"}, {"C", "3"}}),
            (Environment{{"A", "1"}, {"B", "2"}, {"C", "3"}, {"OMPI_MCA_pml", "ob1"}}));
}

TEST(OrteParameters, AreTranslated) {
  EXPECT_EQ(settings_of("--mca plm rsh --mca plm_rsh_no_tree_spawn 1 --mca plm_rsh_agent a"),
            "plm=ssh;plm_ssh_agent=a;plm_ssh_fan_out=1048576;");
  EXPECT_EQ(settings_of("--mca rmaps_base_oversubscribe yes --prtemca prte_tmpdir_base /t"),
            "rmaps_oversubscribe=true;session_tmpdir=/t;");
  EXPECT_EQ(settings_of("--prtemca rmaps_default_mapping_policy ppr:2:numa:OVERSUBSCRIBE"),
            "rmaps_map_by=ppr:2:numa;rmaps_oversubscribe=true;");
  EXPECT_EQ(settings_of("--mca plm ^slurm --mca plm_rsh_no_tree_spawn 0"), "");
}

TEST(OrteParameters, MayStandForOptionsAndYieldToThem) {
  EXPECT_TRUE(request_of("--mca hwloc_base_report_bindings 1 a").report_bindings);
  EXPECT_EQ(request_of("-N 2 --mca rmaps_base_n_pernode 3 a").placement.ranks_per_host, 2);
  EXPECT_EQ(variables_of("--mca mca_base_env_list A=1;B", {{"B", "2"}}),
            (Environment{{"A", "1"}, {"B", "2"}}));
}

TEST(OrteParameters, GetANoteWhereBugleNeedsNone) {
  for (const std::string option : {"--mca orte_keep_fqdn_hostnames 1", "--mca oob_tcp_if_include e",
                                   "--mca plm isolated", "--prtemca hwloc_base_verbose 1"}) {
    const auto request = request_of(option + " a");
    EXPECT_THAT(request.notes, ElementsAre(HasSubstr("has no effect"))) << option;
    EXPECT_THAT(request.apps[0].variables, IsEmpty());
    EXPECT_THAT(request_of(option + " -q a").notes, IsEmpty());
  }
}

TEST(OrteParameters, MisspeltOnesAreErrors) {
  EXPECT_THAT(parsing("--mca plm_ssh_agnet x a"), refuses("did you mean plm_ssh_agent?"));
  EXPECT_THAT(parsing("--mca plm_rsh_agnet x a"), refuses("did you mean plm_rsh_agent?"));
  EXPECT_THAT(parsing("--mca plm shh a"), refuses("did you mean ssh?"));
}

TEST(LauncherVariables, ImplyParametersBelowBuglesOwn) {
  Environment environment{{"OMPI_MCA_plm_rsh_agent", "ssh -q : rsh"},
                          {"PRTE_MCA_rmaps_default_mapping_policy", ":oversubscribe"},
                          {"OMPI_MCA_plm_unheard_of", "1"},
                          {"OMPI_MCA_plm", "isolated"}};
  EXPECT_EQ(settings_of("", environment), "plm_ssh_agent=ssh -q;rmaps_oversubscribe=true;");
  EXPECT_THAT(request_of("a", environment).notes, IsEmpty());
  environment["BUGLE_MCA_plm_ssh_agent"] = "mine";
  EXPECT_EQ(settings_of("", environment), "plm_ssh_agent=mine;rmaps_oversubscribe=true;");
}

TEST(LauncherVariables, HydrasArgumentsCountOnlyForSsh) {
  Environment environment{{"HYDRA_LAUNCHER_EXTRA_ARGS", "-q"}};
  EXPECT_EQ(settings_of("", environment), "plm_ssh_args=-q;");
  environment["HYDRA_BOOTSTRAP"] = "slurm";
  EXPECT_EQ(settings_of("", environment), "");
}

TEST(LauncherVariables, ThoseThatStandForOptionsAreNotParameters) {
  std::vector<std::string> notes;
  EXPECT_THAT(implied_parameters({{"MPIEXEC_TIMEOUT", "3"}}), IsEmpty());
  EXPECT_THAT(translate_parameter({"-x", {"A=1", "test"}}, notes), IsEmpty());
}

TEST(OrteParameters, ThatWouldChangeWhatRunsAreRefused) {
  EXPECT_THAT(parsing("true", {{"OMPI_MCA_orte_fork_agent", "gdb"}}),
              refuses("in front of the program"));
  EXPECT_THAT(parsing("--prtemca prte_set_default_slots 1 true"), refuses("state the slots"));
  EXPECT_THAT(parsing("--mca mca_base_env_list_delimiter , true"), refuses("-x"));
  EXPECT_NO_THROW(request_of("--mca orte_set_default_slots cores true"));
  EXPECT_NO_THROW(request_of("--prtemca prte_abort_on_non_zero_status 1 true"));
}

TEST(Parameters, AreNotNamedAsTheirVariables) {
  EXPECT_THAT(parsing("--mca OMPI_MCA_btl self true"), refuses("name is \"btl\""));
}

TEST(StandingDaemons, AndTheirJobsEachNoteTheOthersSettings) {
  const std::string both = "-H a --tmpdir /x --mca pml ob1 --mca hints 0 -l true";
  EXPECT_THAT(request_of(both).notes, IsEmpty());
  EXPECT_THAT(request_of("--dvm file " + both).notes,
              ElementsAre("session_tmpdir has no effect here; give it to bugle-dvm start"));
  EXPECT_THAT(
      request_of(both, {}, dvm_program).notes,
      ElementsAre(HasSubstr("-l has no"), HasSubstr("hints has no"), HasSubstr("pml has no")));
}

}  // namespace
}  // namespace bugle::options
