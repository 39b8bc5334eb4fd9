#include "daemon/survey/library_files.hpp"

#include <sys/utsname.h>

#include <algorithm>
#include <filesystem>

#include "runtime/mca/sources.hpp"
#include "runtime/text/lines.hpp"

namespace bugle::survey {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view system_file = "openmpi-mca-params.conf";

bool is_there(const fs::path& path) {
  std::error_code unreadable;
  return fs::exists(path, unreadable);
}

// The prefix that a library is installed under, from a line "NAME.so.N => PATH (ADDRESS)".
std::optional<fs::path> prefix_of(std::string_view library, std::string_view dependencies) {
  for (const auto& line : text::split_lines(dependencies)) {
    const auto start = line.text.find("=> /");
    if (!line.text.starts_with(library) || start == std::string::npos) continue;
    std::error_code unreadable;
    const std::string path =
        fs::canonical(line.text.substr(start + 3, line.text.rfind(" (") - start - 3), unreadable)
            .parent_path();
    if (path.empty()) return std::nullopt;
    const auto prefix = path.substr(0, path.rfind("/lib"));
    return prefix.empty() ? "/usr" : prefix;
  }
  return std::nullopt;
}

std::vector<fs::path> open_mpi_folders(fs::path prefix, const Environment& environment) {
  if (environment.contains("OPAL_SYSCONFDIR")) return {value_of(environment, "OPAL_SYSCONFDIR")};
  if (environment.contains("OPAL_PREFIX")) prefix = value_of(environment, "OPAL_PREFIX");
  if (prefix == "/usr") return {"/etc/openmpi", "/etc"};
  if (prefix == "/usr/lib64/openmpi") {
    utsname system{};
    ::uname(&system);
    return {std::string("/etc/openmpi-") + system.machine};
  }
  return {prefix / "etc", prefix / "etc/openmpi"};
}

// Open MPI always installs its system file, so failing to find one means that it is elsewhere.
std::optional<Environment> read_open_mpi(const fs::path& prefix, const Environment& environment) {
  auto folders = open_mpi_folders(prefix, environment);
  std::erase_if(folders, [](const fs::path& folder) { return !is_there(folder / system_file); });
  if (folders.size() != 1 || environment.contains("OPAL_DESTDIR") ||
      !environment.contains("HOME") ||
      is_there(folders.front() / "openmpi-mca-params-override.conf")) {
    return std::nullopt;
  }
  Environment values;
  const fs::path home = value_of(environment, "HOME");
  for (const auto& file : {folders.front() / system_file, home / ".openmpi/mca-params.conf"}) {
    if (!is_there(file)) continue;
    for (auto& [name, setting] : mca::read_parameter_file(file)) values[name] = setting.value;
  }
  return values;
}

// A script or an interpreter loads its library later, and most likely the one of its mpicc.
std::optional<fs::path> prefix_in_path(const Environment& environment) {
  const fs::path tool = os::find_program("ompi_info", value_of(environment, "PATH"), "");
  if (tool.empty()) return std::nullopt;
  const auto prefix = tool.parent_path().parent_path();
  return prefix == "/" ? "/usr" : prefix;
}

// A program that links both translates between them, or brings one along unused.
MpiFamily family_in(std::string_view dependencies) {
  const bool is_mpich =
      prefix_of("libmpich.so", dependencies) || prefix_of("libmpi.so.12", dependencies);
  if (is_mpich == prefix_of("libopen-pal", dependencies).has_value()) return MpiFamily::unknown;
  return is_mpich ? MpiFamily::mpich : MpiFamily::open_mpi;
}

bool chooses_interfaces(const std::optional<Environment>& parameters) {
  return parameters && has_prefix(*parameters, "btl_tcp_if_");
}

bool configures_ucx_memory(const fs::path& file) {
  if (!is_there(file)) return false;
  const auto lines = text::read_lines(file, "UCX file");
  return std::any_of(lines.begin(), lines.end(), [](const text::Line& line) {
    return line.text.starts_with("UCX_MEM_") || line.text.starts_with("UCX_RCACHE_ENABLE");
  });
}

}  // namespace

bool likely_chooses_interfaces(const Environment& environment) try {
  const auto prefix = prefix_in_path(environment);
  return prefix && chooses_interfaces(read_open_mpi(*prefix, environment));
} catch (const Error&) {
  return true;
}

LibraryFiles read_library_files(const ranks::Program& program, std::string_view dependencies) try {
  const auto& environment = program.environment;
  LibraryFiles files{.family = family_in(dependencies)};
  if (const auto prefix = prefix_of("libopen-pal", dependencies)) {
    files.open_mpi = read_open_mpi(*prefix, environment);
    files.chooses_interfaces = chooses_interfaces(files.open_mpi);
  }
  files.is_mpich_on_hwloc2 =
      files.family == MpiFamily::mpich && prefix_of("libhwloc.so.15", dependencies);
  files.links_fabric_library = prefix_of("libopen-pal", dependencies) ||
                               prefix_of("libfabric.so", dependencies) ||
                               prefix_of("libpsm2.so", dependencies);
  const auto ucx_prefix = prefix_of("libucs", dependencies).value_or("/");
  for (const auto& folder : std::initializer_list<fs::path>{
           "/etc/ucx", ucx_prefix / "etc/ucx", ucx_prefix / "etc", program.folder,
           value_of(environment, "HOME"), value_of(environment, "UCX_CONFIG_DIR")}) {
    if (!folder.empty() && configures_ucx_memory(folder / "ucx.conf")) {
      files.ucx_memory_is_configured = true;
    }
  }
  return files;
} catch (const Error&) {
  // The files are the library's to judge. Bugle only knows that it is unsure.
  return {.ucx_memory_is_configured = true, .chooses_interfaces = true};
}

}  // namespace bugle::survey
