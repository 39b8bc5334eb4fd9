#include <gmock/gmock.h>

#include "daemon/plm/starter.hpp"
#include "daemon/survey/hardware.hpp"
#include "daemon/survey/library_files.hpp"
#include "tests/runtime/os/shell.hpp"
#include "tests/text/fixtures.hpp"

namespace bugle {
namespace {

using testing::FieldsAre;
using testing::Optional;

std::string through(const std::string& shell, const std::string& word) {
  const auto script = "exec /usr/bin/printf '<%s>' " + plm::quote_for_shell(word);
  return tests::output_of(tests::shell_command(script, shell));
}

TEST(QuoteForShell, MakesOneUnchangedWordInEveryInstalledShell) {
  EXPECT_EQ(through("/bin/sh", "a\nb"), "<a\nb>");
  const auto path = value_of(read_environment(environ), "PATH");
  for (const auto* name : {"sh", "bash", "zsh", "csh", "tcsh"}) {
    const auto shell = os::find_program(name, path, "");
    if (shell.empty()) continue;
    for (const std::string word : {"", "/opt/my apps/bugled", "it's", "''", "a!b!!", "\\!", "a\\",
                                   "$HOME `echo` $(echo)", "\"*?[a]{b,c}~", "a;b|c&d #e\t", "é"}) {
      EXPECT_EQ(through(shell, word), '<' + word + '>') << "in " << shell;
    }
  }
}

// The names of what is found on an ordinary host that also has `file`.
std::string hardware_with(const std::string& file) {
  const tests::Folder root;
  for (const auto* plain : {"dev/null", "dev/hwrng", "dev/nvme0", "sys/class/net/eth0"}) {
    root.write(plain, "");
  }
  root.write(file, "");
  const auto found = survey::find_hardware(root.path());
  return fmt::format("{}{}{}{}{}", found.fabric ? "fabric" : "", found.omni_path ? " psm2" : "",
                     found.true_scale ? " psm" : "", found.accelerator ? "gpu" : "",
                     found.kernel_copy ? "copy" : "");
}

TEST(FindHardware, KnowsEachKindOfDevice) {
  const std::map<std::string, std::string> kinds{{"dev/dri/card0", ""},
                                                 {"sys/class/infiniband/mlx5_0", "fabric"},
                                                 {"sys/class/infiniband/rdmap0s6", "fabric"},
                                                 {"dev/infiniband/uverbs0", "fabric"},
                                                 {"sys/class/cxi/cxi0", "fabric"},
                                                 {"dev/cxi0", "fabric"},
                                                 {"sys/class/infiniband/hfi1_0", "fabric psm2"},
                                                 {"dev/hfi1_0", "fabric psm2"},
                                                 {"sys/class/infiniband/qib0", "fabric psm"},
                                                 {"dev/nvidia0", "gpu"},
                                                 {"proc/driver/nvidia/version", "gpu"},
                                                 {"dev/kfd", "gpu"},
                                                 {"dev/dri/renderD128", "gpu"},
                                                 {"dev/knem", "copy"},
                                                 {"dev/xpmem", "copy"}};
  for (const auto& [file, kind] : kinds) EXPECT_EQ(hardware_with(file), kind) << file;
}

TEST(FindHardware, AssumesEverythingWhereItCannotLook) {
  for (const auto* only : {"dev/null", "sys/class/net/eth0"}) {
    const tests::Folder root;
    root.write(only, "");
    EXPECT_THAT(survey::find_hardware(root.path()), FieldsAre(true, true, true, true, true));
  }
}

class ReadLibraryFiles : public testing::Test {
 protected:
  LibraryFiles read() const { return survey::read_library_files(program, dependencies); }

  tests::Folder root;
  std::string site_file = root.write("my mpi/etc/openmpi-mca-params.conf",
                                     "# the site's\r\nbtl = ^openib\r\nmtl = ^ofi\r\n");
  Environment site_values{{"btl", "^openib"}, {"mtl", "^ofi"}};
  ranks::Program program{.folder = root.path() / "work",
                         .environment = {{"HOME", root.path() / "home"}}};
  std::string dependencies =
      fmt::format("\tlinux-vdso.so.1 (0x7ffc)\n\tlibopen-pal.so.40 => {} (0x7f00)\n",
                  root.write("my mpi/lib64/libopen-pal.so.40", ""));
};

TEST_F(ReadLibraryFiles, PutsTheUsersFileOverTheSites) {
  EXPECT_THAT(read().open_mpi, Optional(site_values));
  root.write("home/.openmpi/mca-params.conf", "btl = self,tcp\n");
  EXPECT_THAT(read().open_mpi, Optional(Environment{{"btl", "self,tcp"}, {"mtl", "^ofi"}}));
}

TEST_F(ReadLibraryFiles, FollowsALinkToTheRealPrefix) {
  const auto link = root.path() / "libopen-pal.so.40";
  std::filesystem::create_symlink("my mpi/lib64/libopen-pal.so.40", link);
  dependencies = fmt::format("\tlibopen-pal.so.40 => {} (0x7f00)\n", link.string());
  EXPECT_THAT(read().open_mpi, Optional(site_values));
}

TEST_F(ReadLibraryFiles, FollowsAnInstallationThatWasMoved) {
  root.write("moved/etc/openmpi-mca-params.conf", "pml = ob1\n");
  program.environment["OPAL_PREFIX"] = root.path() / "moved";
  EXPECT_THAT(read().open_mpi, Optional(Environment{{"pml", "ob1"}}));
  program.environment["OPAL_SYSCONFDIR"] = root.path() / "my mpi/etc";
  EXPECT_THAT(read().open_mpi, Optional(site_values));
}

TEST_F(ReadLibraryFiles, KnowsNothingOfAnotherLibraryOrAMissingOne) {
  for (const auto* list : {"", "\tlibmpich.so.12 => /lib/libmpich.so.12 (0x1)\n",
                           "\tlibopen-pal.so.40 => not found\n"}) {
    dependencies = list;
    EXPECT_FALSE(read().open_mpi) << list;
  }
}

TEST_F(ReadLibraryFiles, IsUnsureWithoutTheSitesFile) {
  std::filesystem::remove(site_file);
  EXPECT_FALSE(read().open_mpi);
}

TEST_F(ReadLibraryFiles, IsUnsureWithoutAHome) {
  program.environment.clear();
  EXPECT_FALSE(read().open_mpi);
}

TEST_F(ReadLibraryFiles, IsUnsureWhereTheSiteOverrides) {
  root.write("my mpi/etc/openmpi-mca-params-override.conf", "btl = self\n");
  EXPECT_FALSE(read().open_mpi);
}

TEST_F(ReadLibraryFiles, IsUnsureOfAFileThatItCannotRead) {
  root.write("home/.openmpi/mca-params.conf/is-a-folder", "");
  EXPECT_FALSE(read().open_mpi);
}

TEST_F(ReadLibraryFiles, SeesUcxMemorySettingsInEachOfItsFiles) {
  if (read().ucx_memory_is_configured) GTEST_SKIP() << "this host configures UCX's memory";
  program.environment["UCX_CONFIG_DIR"] = root.path() / "chosen";
  for (const auto* file : {"home/ucx.conf", "work/ucx.conf", "chosen/ucx.conf"}) {
    root.write(file, "UCX_MEM_EVENTS=yes\n");
    EXPECT_TRUE(read().ucx_memory_is_configured) << file;
    root.write(file, "# UCX_MEM_EVENTS=yes\nUCX_LOG_LEVEL=info\n");
    EXPECT_FALSE(read().ucx_memory_is_configured) << file;
  }
}

}  // namespace
}  // namespace bugle
