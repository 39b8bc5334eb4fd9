#include "runtime/mca/selection.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <tuple>
#include <utility>

#include "runtime/error.hpp"
#include "runtime/mca/parameter.hpp"
#include "runtime/mca/plugins.hpp"
#include "runtime/text/words.hpp"

namespace bugle::mca {
namespace {

const std::vector<ComponentEntry>& components_of(std::string_view framework) {
  const auto found = registry().frameworks.find(framework);
  if (found == registry().frameworks.end()) {
    throw runtime_failure("this program was built without any {} component", framework);
  }
  return found->second.components;
}

std::string priority_name(std::string_view framework, std::string_view component) {
  return fmt::format("{}_{}_priority", framework, component);
}

int priority_of(std::string_view framework, const ComponentEntry& component,
                const Settings& settings) {
  const auto found = settings.find(priority_name(framework, component.name));
  if (found == settings.end()) return component.default_priority;
  registry().parameters.at(found->first).check(found->second);
  return std::stoi(found->second.value);
}

// "a,b" allows only those, and "^a,b" all but those.
class ComponentList {
 public:
  ComponentList(std::string_view framework, const Setting& setting) {
    excludes_ = text::trim(setting.value).starts_with('^');
    if (!excludes_ && setting.value.find('^') != std::string::npos) {
      throw bad_input("{}: {} cannot both allow and exclude; write a,b to allow or ^a,b to exclude",
                      setting.source, framework);
    }
    names_ = text::split(text::lower_case(setting.value), "^, \t");
    for (const auto& name : names_) require_component(framework, name, setting.source);
  }

  bool allows(std::string_view component) const {
    const bool listed = std::ranges::find(names_, component) != names_.end();
    return names_.empty() || listed != excludes_;
  }

 private:
  static void require_component(std::string_view framework, const std::string& name,
                                const std::string& source) {
    std::vector<std::string> known;
    for (const auto& component : components_of(framework)) known.emplace_back(component.name);
    if (std::ranges::find(known, name) != known.end()) return;
    std::ranges::sort(known);
    throw bad_input("{}: {} has no component {:?}; did you mean {}? (it has {})", source, framework,
                    name.substr(0, 80), text::nearest(name, known), fmt::join(known, ", "));
  }

  bool excludes_;
  std::vector<std::string> names_;
};

std::optional<Unavailable> bar(std::string_view framework, std::string_view component,
                               const Settings& settings) {
  const auto found = settings.find(framework);
  if (found == settings.end()) return std::nullopt;
  const Setting& list = found->second;
  if (ComponentList(framework, list).allows(component)) return std::nullopt;
  return Unavailable{fmt::format("left out by {} = {} ({})", framework, list.value, list.source)};
}

}  // namespace

void add_component(std::string_view framework, std::string_view framework_help,
                   ComponentEntry component) {
  const auto check = [framework](const Setting& setting) { ComponentList{framework, setting}; };
  registry().parameters.try_emplace(
      std::string(framework), ParameterEntry{"list of components", "",
                                             "Allows (a,b) or excludes (^a,b) components.", check});
  const Parameter<int> priority{priority_name(framework, component.name),
                                component.default_priority,
                                "Of the components that can run, the highest wins."};
  auto& entry = registry().frameworks[std::string(framework)];
  entry.help = framework_help;
  entry.components.push_back(std::move(component));
}

std::vector<Candidate> candidates(std::string_view framework, const Settings& settings) {
  // A daemon gets its settings from the launcher, and has loaded nothing yet.
  load_plugins(settings);
  std::vector<Candidate> ranked;
  for (const auto& component : components_of(framework)) {
    ranked.push_back({&component, priority_of(framework, component, settings),
                      bar(framework, component.name, settings)});
  }
  std::ranges::sort(ranked, [](const Candidate& a, const Candidate& b) {
    return std::tie(b.priority, a.component->name) < std::tie(a.priority, b.component->name);
  });
  return ranked;
}

std::string choose(std::string_view framework, const Settings& settings,
                   const std::function<std::optional<Unavailable>(const ComponentEntry&)>& open) {
  std::vector<std::string> reasons;
  for (const auto& [component, priority, barred] : candidates(framework, settings)) {
    const auto unavailable = barred ? barred : open(*component);
    if (!unavailable) return std::string(component->name);
    reasons.push_back(fmt::format("{}: {}", component->name, unavailable->reason));
  }
  throw bad_input("no {} component can be used; {}", framework, fmt::join(reasons, "; "));
}

}  // namespace bugle::mca
