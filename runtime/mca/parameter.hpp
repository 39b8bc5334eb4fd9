#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "runtime/mca/settings.hpp"

namespace bugle::mca {

// Both ends are allowed.
struct Range {
  std::int64_t min;
  std::int64_t max;
};

// A typed, documented parameter. Declared at namespace scope, it registers itself.
template <class T>
class Parameter {
 public:
  // `help` must last as long as the program, as a literal does.
  Parameter(std::string name, T default_value, std::string_view help,
            std::optional<Range> range = std::nullopt);

  const std::string& name() const { return name_; }

  // The setting, or the default.
  T operator()(const Settings& settings) const;

 private:
  T parse(const Setting& setting) const;

  std::string name_;
  T default_;
  std::optional<Range> range_;
};

extern template class Parameter<bool>;
extern template class Parameter<int>;
extern template class Parameter<std::uint32_t>;
extern template class Parameter<double>;
extern template class Parameter<std::string>;

}  // namespace bugle::mca
