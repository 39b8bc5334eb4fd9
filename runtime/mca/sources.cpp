#include "runtime/mca/sources.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "runtime/error.hpp"
#include "runtime/mca/names.hpp"
#include "runtime/mca/plugins.hpp"
#include "runtime/text/words.hpp"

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
  const auto lower = text::lower_case(name.substr(0, max_name_length));
  for (const std::string_view prefix : {"ompi_mca_", "prte_mca_", "bugle_mca_"}) {
    if (const auto at = lower.find(prefix); at != std::string::npos) {
      throw bad_input("{}: {:?} is an environment variable; the parameter's name is {:?}",
                      setting.source, name.substr(0, 80), lower.substr(at + prefix.size(), 80));
    }
  }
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

struct Layer {
  std::vector<Assignment> assignments;
  Unknown unknown = Unknown::pass_on;
};

// Each overwrites those before it.
std::vector<Layer> read_layers(const Sources& sources) {
  // A package under /usr keeps its settings in /etc.
  const std::filesystem::path root = sources.prefix == "/usr" ? "/" : sources.prefix;
  std::vector<Layer> layers{
      {read_if_present(root, "etc/bugle-mca-params.conf")},
      {read_if_present(value_of(sources.environment, "HOME"), ".bugle/mca-params.conf")}};
  for (const auto& path : sources.tune_files) layers.push_back({read_parameter_file(path)});
  layers.push_back({sources.implied});
  layers.push_back({read_variables(sources.environment), Unknown::refuse});
  layers.push_back({sources.command_line});
  return layers;
}

// Empty, or mca_component_path alone.
Settings find_component_path(const std::vector<Layer>& layers) {
  Settings found;
  for (const auto& layer : layers) {
    for (const auto& [name, setting] : layer.assignments) {
      if (text::lower_case(name) != component_path_name) continue;
      found[std::string(component_path_name)] = absolute_component_path(setting);
    }
  }
  return found;
}

}  // namespace

Loaded load(const Sources& sources) {
  auto layers = read_layers(sources);
  // Plugins come first, since the other assignments may name what they bring.
  const auto component_path = find_component_path(layers);
  load_plugins(component_path);
  Loaded loaded;
  for (auto& [assignments, unknown] : layers) {
    for (auto& given : assignments) {
      given.name = canonical_name(given.name);
      for (const auto& meant : sources.translate ? sources.translate(given) : std::vector{given}) {
        assign(meant, unknown, loaded);
      }
    }
  }
  for (const auto& [name, setting] : component_path) loaded.own[name] = setting;
  return loaded;
}

}  // namespace bugle::mca
