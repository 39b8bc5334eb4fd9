#include "launcher/options/option.hpp"

#include <algorithm>
#include <array>

#include "runtime/error.hpp"
#include "runtime/text/words.hpp"

namespace bugle::options {
namespace {

std::string_view without_dashes(std::string_view name) {
  return name.substr(name.starts_with("--") ? 2 : 1);
}

bool has_name(const Option& option, std::string_view bare) {
  for (std::string_view rest = option.names; !rest.empty();) {
    const auto name = rest.substr(0, rest.find(' '));
    if (without_dashes(name) == bare) return true;
    rest.remove_prefix(std::min(name.size() + 1, rest.size()));
  }
  return false;
}

}  // namespace

std::uint32_t Call::count(std::uint32_t least, std::uint32_t most) const {
  const auto number = text::parse_count(text::trim(value()));
  if (!number || *number < least || *number > most) {
    throw bad_input("expected a whole number from {} to {}", least, most);
  }
  return *number;
}

void Call::set_parameter(std::string name, std::string setting) const {
  draft.parameters.push_back({std::move(name), {std::move(setting), source}});
}

std::span<const Group* const> groups() {
  static constexpr std::array all{&program_options,     &host_options,   &placement_options,
                                  &environment_options, &stream_options, &parameter_options,
                                  &report_options,      &control_options};
  return all;
}

const Option* find_option(std::string_view name) {
  for (const Group* group : groups()) {
    for (const Option& option : group->options) {
      if (has_name(option, without_dashes(name))) return &option;
    }
  }
  return nullptr;
}

std::string nearest_option(std::string_view name) {
  std::vector<std::string> spelt;
  std::vector<std::string> bare;
  for (const Group* group : groups()) {
    for (const Option& option : group->options) {
      for (auto& known : text::split(option.names, " ")) {
        bare.emplace_back(without_dashes(known));
        spelt.push_back(std::move(known));
      }
    }
  }
  const auto nearest = text::nearest(without_dashes(name), bare);
  return spelt[std::ranges::find(bare, nearest) - bare.begin()];
}

bool abbreviates(std::string_view word, std::string_view name) {
  return !word.empty() && name.starts_with(text::lower_case(word));
}

}  // namespace bugle::options
