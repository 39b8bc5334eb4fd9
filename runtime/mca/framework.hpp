#pragma once

#include <any>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <variant>

#include "runtime/mca/selection.hpp"

namespace bugle::mca {

template <class Module>
using Offer = std::variant<Unavailable, std::unique_ptr<Module>>;

template <class Module>
struct Selected {
  std::string name;
  std::unique_ptr<Module> module;
};

// A job that several components can do, each with its own Module. Context is what they need to
// know to make an offer; it is default-constructible, so that bugle-info can ask them too.
template <class Module, class Context>
class Framework {
 public:
  // Cheap, and without side effects.
  using Open = Offer<Module> (*)(const Settings&, const Context&);

  // A constant, and so ready before any component's initialiser runs. With string_view arguments,
  // GCC would initialise it at run time.
  constexpr Framework(const char* name, const char* help) : name_(name), help_(help) {}

  std::string_view name() const { return name_; }
  std::string_view help() const { return help_; }

  // The allowed component with the highest priority that can run here, or an Error.
  Selected<Module> select(const Settings& settings, const Context& context) const {
    std::unique_ptr<Module> module;
    auto winner = choose(name_, settings, [&](const ComponentEntry& component) {
      return take(std::any_cast<Open>(component.open)(settings, context), module);
    });
    return {std::move(winner), std::move(module)};
  }

 private:
  friend class Component;

  static std::optional<Unavailable> take(Offer<Module> offer, std::unique_ptr<Module>& module) {
    if (auto* unavailable = std::get_if<Unavailable>(&offer)) return std::move(*unavailable);
    module = std::get<std::unique_ptr<Module>>(std::move(offer));
    return std::nullopt;
  }

  const char* name_;
  const char* help_;
};

// Declared at namespace scope, it registers itself and FRAMEWORK_COMPONENT_priority.
class Component {
 public:
  template <class Module, class Context>
  Component(const Framework<Module, Context>& framework, std::string_view name, int priority,
            std::string_view help, typename Framework<Module, Context>::Open open) {
    const auto probe = [open](const Settings& settings) {
      std::unique_ptr<Module> unused;
      return Framework<Module, Context>::take(open(settings, Context{}), unused);
    };
    add_component(framework.name(), framework.help(), {name, priority, help, open, probe});
  }
};

}  // namespace bugle::mca
