#include "runtime/mca/parameter.hpp"

#include <fmt/format.h>

#include <charconv>
#include <cmath>
#include <type_traits>
#include <utility>

#include "runtime/error.hpp"
#include "runtime/mca/registry.hpp"
#include "runtime/text/words.hpp"

namespace bugle::mca {
namespace {

// How each type is read and described. This one is for numbers.
template <class T>
struct Type {
  static std::string describe(std::optional<Range> range) {
    const std::string noun = std::is_integral_v<T> ? "integer" : "number";
    if (range) return fmt::format("{} from {} to {}", noun, range->min, range->max);
    return std::is_signed_v<T> ? noun : noun + " from 0";
  }

  static std::optional<T> parse(std::string_view value, std::optional<Range> range) {
    const auto digits = text::trim(value);
    const char* const end = digits.data() + digits.size();
    T number{};
    const auto [stop, error] = std::from_chars(digits.data(), end, number);
    if (error != std::errc() || stop != end || !std::isfinite(number)) return std::nullopt;
    if (range && (number < range->min || number > range->max)) return std::nullopt;
    return number;
  }
};

template <>
struct Type<bool> {
  static std::string describe(std::optional<Range>) { return "true or false"; }

  static std::optional<bool> parse(std::string_view value, std::optional<Range>) {
    const auto word = text::lower_case(text::trim(value));
    if (word == "1" || word == "true" || word == "yes" || word == "on") return true;
    if (word == "0" || word == "false" || word == "no" || word == "off") return false;
    return std::nullopt;
  }
};

template <>
struct Type<std::string> {
  static std::string describe(std::optional<Range>) { return "text"; }

  static std::optional<std::string> parse(std::string_view value, std::optional<Range>) {
    return std::string(value);
  }
};

}  // namespace

template <class T>
Parameter<T>::Parameter(std::string name, T default_value, std::string_view help,
                        std::optional<Range> range)
    : name_(std::move(name)), default_(std::move(default_value)), range_(range) {
  registry().parameters.try_emplace(
      name_, ParameterEntry{Type<T>::describe(range_), fmt::format("{}", default_), help,
                            [copy = *this](const Setting& setting) { copy.parse(setting); }});
}

template <class T>
T Parameter<T>::operator()(const Settings& settings) const {
  const auto found = settings.find(name_);
  return found == settings.end() ? default_ : parse(found->second);
}

template <class T>
T Parameter<T>::parse(const Setting& setting) const {
  if (auto value = Type<T>::parse(setting.value, range_)) return *std::move(value);
  throw bad_input("{}: bad value {:?} for {}; expected: {}", setting.source,
                  setting.value.substr(0, 80), name_, Type<T>::describe(range_));
}

template class Parameter<bool>;
template class Parameter<int>;
template class Parameter<std::uint32_t>;
template class Parameter<double>;
template class Parameter<std::string>;

}  // namespace bugle::mca
