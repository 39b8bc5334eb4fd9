#pragma once

#include <any>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/mca/settings.hpp"

namespace bugle::mca {

// Why a component cannot run here.
struct Unavailable {
  std::string reason;
};

struct ParameterEntry {
  std::string type;  // for people: "boolean", "integer from 1 to 4096"
  std::string default_value;
  std::string_view help;
  std::function<void(const Setting&)> check;  // throws for a bad value
};

struct ComponentEntry {
  std::string_view name;
  int default_priority;
  std::string_view help;
  std::any open;  // only its framework knows the type
  std::function<std::optional<Unavailable>(const Settings&)> probe;  // in a default context
};

struct FrameworkEntry {
  std::string_view help;
  std::vector<ComponentEntry> components;
};

// Everything that is linked into this program. It is complete once main starts, but for plugins.
struct Registry {
  std::map<std::string, ParameterEntry, std::less<>> parameters;
  std::map<std::string, FrameworkEntry, std::less<>> frameworks;
};

// Built on first use, so that static initialisers may run in any order.
inline Registry& registry() {
  static Registry instance;
  return instance;
}

}  // namespace bugle::mca
