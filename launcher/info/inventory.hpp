#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "routed/survey.hpp"
#include "runtime/mca/sources.hpp"

namespace bugle::info {

struct Component {
  std::string_view name;
  std::string_view help;
  int priority;
  bool selected;
  std::string reason;  // why it wins, or why not
};

struct Framework {
  std::string_view name;
  std::string_view help;
  std::vector<Component> components;  // by falling priority
};

struct Parameter {
  std::string_view name;
  std::string_view help;
  std::string_view type;
  std::string_view default_value;
  mca::Setting setting;
};

// One that a build may do without.
struct Library {
  std::string_view name;
  bool built_with;
  std::string_view needed_for;
};

struct Inventory {
  std::vector<Library> libraries;
  std::vector<Framework> frameworks;
  std::vector<Parameter> parameters;
  mca::Settings foreign;
};

struct Routes {
  std::string component;
  std::uint32_t daemons;
  routed::Survey survey;

  bool exact() const { return survey.examined == daemons; }
};

Inventory take_inventory(const mca::Loaded& loaded);
Routes measure_routes(const mca::Settings& settings, std::uint32_t daemons);

}  // namespace bugle::info
