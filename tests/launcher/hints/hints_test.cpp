#include "launcher/hints/hints.hpp"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <array>
#include <set>

#include "runtime/text/words.hpp"
#include "tests/runtime/job/generators.hpp"

namespace bugle::hints {
namespace {

using testing::Contains;
using testing::Each;
using testing::IsEmpty;
using testing::IsSupersetOf;
using testing::Key;
using testing::Not;
using testing::StartsWith;
using testing::UnorderedElementsAre;
using tests::one_in;
using Names = std::set<std::string>;

// Two hosts, of which only the second has any hardware.
Evidence job(const Environment& files, const Environment& variables = {}, Hardware hardware = {}) {
  return {{{}, hardware}, {{files}, {files}}, {variables}};
}

Names names_in(const std::string& selection) {
  const auto names = text::split(selection, "^,");
  return {names.begin(), names.end()};
}

// Each as "framework/component".
Names excluded(const Evidence& evidence) {
  Names components;
  for (const auto& [name, value] : choose(evidence, {})) {
    if (!name.starts_with("OMPI_MCA_")) continue;
    for (const auto& component : names_in(value)) {
      components.insert(fmt::format("{}/{}", name.substr(name.rfind('_') + 1), component));
    }
  }
  return components;
}

TEST(Hints, SkipEveryProbeWhereNoHostHasHardware) {
  EXPECT_THAT(excluded(job({})), IsSupersetOf({"pml/ucx", "osc/ucx", "btl/uct", "btl/openib",
                                               "btl/ofi", "mtl/ofi", "mtl/psm", "mtl/psm2"}));
  EXPECT_THAT(choose(job({}), {}), Contains(testing::Pair("UCX_MEM_EVENTS", "no")));
  EXPECT_THAT(choose(job({}), {}), Contains(Key("HWLOC_PLUGINS_BLACKLIST")));
}

TEST(Hints, LeaveWhatMayBeTheOnlyWayBetweenHosts) {
  auto evidence = job({{"btl", "self,vader"}});
  EXPECT_THAT(excluded(evidence), IsEmpty());
  evidence.on_one_host = true;
  EXPECT_THAT(excluded(evidence), Contains("mtl/ofi"));
  EXPECT_THAT(excluded(job({{"osc", "^pt2pt"}})), Not(Contains("osc/ucx")));
}

TEST(Hints, LeaveALibraryThatTheUserTunesDirectly) {
  EXPECT_THAT(excluded(job({}, {{"UCX_TLS", "tcp"}})), Not(Contains("pml/ucx")));
  EXPECT_THAT(excluded(job({}, {{"FI_PROVIDER", "psm3"}})), Not(Contains("mtl/ofi")));
  EXPECT_THAT(excluded(job({}, {{"FI_PROVIDER", "tcp"}})), Contains("mtl/ofi"));
}

TEST(Hints, AreTurnedOffByOneParameter) {
  EXPECT_THAT(choose(job({}), {{"hints", {"0", "test"}}}), IsEmpty());
}

TEST(Hints, NeedEvidence) { EXPECT_THAT(choose({}, {}), IsEmpty()); }

TEST(Hints, LengthenTheFilesExclusions) {
  const auto hints = choose(job({{"mtl", "^ofi,portals4"}, {"pml", "^ucx"}}), {});
  EXPECT_THAT(names_in(value_of(hints, "OMPI_MCA_mtl")),
              UnorderedElementsAre("ofi", "portals4", "psm", "psm2"));
  EXPECT_THAT(hints, Not(Contains(Key("OMPI_MCA_pml"))));
}

TEST(Hints, SpareALibraryThatSomebodySelectsOrTunes) {
  const std::vector<std::array<std::string, 3>> choices{
      {"osc", "ucx", "pml/ucx"},
      {"pml_ucx_priority", "90", "osc/ucx"},
      {"opal_common_ucx_tls", "any", "pml/ucx"},
      {"btl", "self,ofi", "mtl/ofi"},
      {"mtl_ofi_provider_include", "tcp", "mtl/ofi"},
      {"btl_openib_allow_ib", "1", "btl/openib"},
      {"mtl_psm2_priority", "90", "mtl/psm2"}};
  for (const auto& [name, value, spared] : choices) {
    EXPECT_THAT(excluded(job({{name, value}})), Not(Contains(spared))) << name;
    EXPECT_THAT(excluded(job({}, {{"OMPI_MCA_" + name, value}})), Not(Contains(spared))) << name;
  }
}

TEST(Hints, ExcludeNothingWhereThePlainPathIsClosed) {
  for (const auto& files : std::vector<Environment>{
           {{"pml", "cm"}}, {{"pml", "ucx"}}, {{"pml", "^ob1"}}, {{"btl", "^tcp"}}}) {
    EXPECT_THAT(excluded(job(files)), IsEmpty());
    EXPECT_THAT(choose(job(files), {}), Not(Contains(Key("UCX_MEM_EVENTS"))));
  }
}

TEST(Hints, ExcludeNothingWhereSomeFilesAreUnknown) {
  for (const auto* name :
       {"OMPI_MCA_mca_base_param_files", "OMPI_MCA_mca_base_envar_file_prefix"}) {
    EXPECT_THAT(excluded(job({}, {{name, "other.conf"}})), IsEmpty());
  }
  for (const std::size_t host : {0, 1}) {
    auto evidence = job({});
    evidence.libraries[host].open_mpi.reset();
    EXPECT_THAT(excluded(evidence), IsEmpty());
  }
}

TEST(Hints, ExcludeNothingWhereHostsOrProgramsDiffer) {
  auto hosts = job({});
  hosts.libraries.back().open_mpi = Environment{{"mtl", "^portals4"}};
  EXPECT_THAT(excluded(hosts), IsEmpty());
  auto programs = job({});
  programs.environments.push_back({{"OMPI_MCA_mtl", "psm2"}});
  EXPECT_THAT(excluded(programs), IsEmpty());
}

TEST(Hints, LeaveUcxAndHwlocToThoseWhoSetThem) {
  const auto no = [](const char* prefix) { return Each(Key(Not(StartsWith(prefix)))); };
  EXPECT_THAT(choose(job({}, {{"UCX_MEM_EVENTS", "yes"}}), {}), no("UCX_"));
  EXPECT_THAT(choose(job({}, {{"UCX_RCACHE_ENABLE", "y"}}), {}), no("UCX_"));
  EXPECT_THAT(choose(job({}, {{"HWLOC_COMPONENTS", "cuda"}}), {}), no("HWLOC_"));
  auto evidence = job({});
  evidence.libraries.back().ucx_memory_is_configured = true;
  EXPECT_THAT(choose(evidence, {}), no("UCX_"));
}

Environment any_selections(const std::string& prefix) {
  const std::map<std::string, Names> frameworks{
      {"pml", {"ob1", "cm", "ucx"}},
      {"btl", {"self", "tcp", "vader", "sm", "openib", "ofi", "uct"}},
      {"mtl", {"psm", "psm2", "ofi", "portals4"}},
      {"osc", {"sm", "rdma", "ucx", "pt2pt"}},
      {"coll", {"tuned", "ucc", "hcoll"}}};
  Environment selections;
  for (const auto& [framework, components] : frameworks) {
    if (!one_in(3)) continue;
    Names some;
    for (const auto& component : components) {
      if (one_in(3)) some.insert(component);
    }
    selections[prefix + framework] =
        fmt::format("{}{}", one_in(3) ? "" : "^", fmt::join(some, ","));
  }
  return selections;
}

Hardware any_hardware() {
  const bool fabric = one_in(3);
  return {fabric, fabric && one_in(2), fabric && one_in(2), one_in(4), one_in(4)};
}

// What no hint may add: the plain path, and all that this hardware could use.
Names needed_with(const Hardware& hardware) {
  Names needed{"tcp", "self", "vader", "sm", "ob1"};
  if (hardware.fabric) needed.insert({"openib", "usnic", "hcoll", "cm"});
  if (hardware.fabric || hardware.accelerator)
    needed.insert({"ucx", "uct", "ucc", "ofi", "smcuda"});
  if (hardware.kernel_copy) needed.insert({"ucx", "uct"});
  if (hardware.omni_path) needed.insert("psm2");
  if (hardware.true_scale) needed.insert("psm");
  return needed;
}

void check_only_lengthens(const std::string& before, const std::string& hint, const Names& needed) {
  RC_ASSERT(before.empty() || before.starts_with('^'));
  RC_ASSERT(hint.rfind('^') == 0U);
  auto added = names_in(hint);
  for (const auto& component : names_in(before)) RC_ASSERT(added.erase(component) == 1U);
  for (const auto& component : added) RC_ASSERT(!needed.contains(component));
}

TEST(Hints, OnlyEverExcludeWhatNobodyChoseAndNoHardwareNeeds) {
  EXPECT_TRUE(rc::check([] {
    for (int trial = 0; trial < 5; ++trial) {
      const auto files = any_selections("");
      const auto variables = any_selections("OMPI_MCA_");
      const auto hardware = any_hardware();
      for (const auto& [name, hint] : choose(job(files, variables, hardware), {})) {
        RC_ASSERT(!variables.contains(name));
        if (name == "UCX_MEM_EVENTS") {
          RC_ASSERT(!needed_with(hardware).contains("ucx"));
        } else if (name == "HWLOC_PLUGINS_BLACKLIST") {
          RC_ASSERT(!hardware.accelerator);
        } else {
          RC_ASSERT(name.starts_with("OMPI_MCA_"));
          check_only_lengthens(value_of(files, name.substr(name.rfind('_') + 1)), hint,
                               needed_with(hardware));
        }
      }
    }
  }));
}

}  // namespace
}  // namespace bugle::hints
