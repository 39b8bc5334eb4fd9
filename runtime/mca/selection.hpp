#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/mca/registry.hpp"

namespace bugle::mca {

struct Candidate {
  const ComponentEntry* component;
  int priority;
  std::optional<Unavailable> barred;  // by the framework's allow or exclude list
};

// Also registers the framework, its allow or exclude list, and the component's priority.
void add_component(std::string_view framework, std::string_view framework_help,
                   ComponentEntry component);

// Every component, from the highest priority to the lowest, and by name among equals.
std::vector<Candidate> candidates(std::string_view framework, const Settings& settings);

// The first allowed candidate that opens, or an Error with the reason of each.
std::string choose(std::string_view framework, const Settings& settings,
                   const std::function<std::optional<Unavailable>(const ComponentEntry&)>& open);

}  // namespace bugle::mca
