#include "runtime/mca/sources.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "runtime/error.hpp"
#include "runtime/mca/names.hpp"
#include "runtime/mca/registry.hpp"

namespace bugle::mca {
namespace {

constexpr std::string_view variable_prefix = "BUGLE_MCA_";
constexpr std::size_t max_name_length = 255;

std::vector<Assignment> read_variables(const Environment& environment) {
  std::vector<Assignment> assignments;
  for (const auto& [variable, value] : environment) {
    if (!variable.starts_with(variable_prefix)) continue;
    assignments.push_back(
        {variable.substr(variable_prefix.size()), {value, "environment " + variable}});
  }
  return assignments;
}

std::vector<Assignment> read_if_present(const std::filesystem::path& folder, const char* file) {
  std::error_code unreachable;
  if (folder.empty() || !std::filesystem::exists(folder / file, unreachable)) return {};
  return read_parameter_file(folder / file);
}

// A foreign name becomes part of a variable's, so it must be fit for one.
void require_well_formed(const Assignment& assignment) {
  const auto& [name, setting] = assignment;
  const auto is_fit = [](unsigned char letter) { return std::isalnum(letter) || letter == '_'; };
  if (!name.empty() && name.size() <= max_name_length && std::ranges::all_of(name, is_fit)) return;
  throw bad_input("{}: {:?} is not a parameter name (letters, digits and _); did you mean {}?",
                  setting.source, name.substr(0, 80), nearest_parameter(name));
}

// What becomes of a name that neither Bugle nor Open MPI is known to have.
enum class Unknown { pass_on, refuse };

void assign(const Assignment& assignment, Unknown unknown, Loaded& loaded) {
  require_well_formed(assignment);
  const auto& [name, setting] = assignment;
  const Owner owner = owner_of(name);
  if (owner == Owner::open_mpi || (owner == Owner::unknown && unknown == Unknown::pass_on)) {
    loaded.foreign[name] = setting;
    return;
  }
  const auto parameter = registry().parameters.find(name);
  if (parameter == registry().parameters.end()) {
    throw bad_input("{}: unknown parameter {}; did you mean {}? (bugle-info lists them all)",
                    setting.source, name, nearest_parameter(name));
  }
  parameter->second.check(setting);
  loaded.own[name] = setting;
}

}  // namespace

Loaded load(const Sources& sources) {
  Loaded loaded;
  const auto apply = [&](std::vector<Assignment> assignments, Unknown unknown = Unknown::pass_on) {
    for (auto& given : assignments) {
      given.name = canonical_name(given.name);
      for (const auto& meant : sources.translate ? sources.translate(given) : std::vector{given}) {
        assign(meant, unknown, loaded);
      }
    }
  };
  // Each source overwrites those before it.
  apply(read_if_present(sources.prefix, "etc/bugle-mca-params.conf"));
  apply(read_if_present(value_of(sources.environment, "HOME"), ".bugle/mca-params.conf"));
  for (const auto& path : sources.tune_files) apply(read_parameter_file(path));
  apply(sources.implied);
  apply(read_variables(sources.environment), Unknown::refuse);
  apply(sources.command_line);
  return loaded;
}

}  // namespace bugle::mca
