#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "launcher/options/draft.hpp"

namespace bugle::options {

// One use of an option.
struct Call {
  Draft& draft;
  std::vector<std::string> values;
  std::string source;  // "command line", or "FILE:LINE"

  const std::string& value() const { return values.back(); }
  Request& request() const { return draft.request; }
  rmaps::Directives& placement() const { return draft.request.placement; }
  AppRequest& app() const { return draft.program.request; }

  // The value as a whole number within the bounds, or an Error.
  std::uint32_t count(std::uint32_t least, std::uint32_t most) const;

  void set_parameter(std::string name, std::string setting) const;
};

enum class Support : std::uint8_t {
  program,   // it works, for the program that it stands before
  job,       // it works, for the whole job
  accepted,  // Bugle behaves so already
  refused,
};

struct Option {
  std::string_view names;   // parted by spaces; each may be typed with one dash or two
  std::string_view values;  // a word for each
  Support support;
  std::string_view meaning;  // of a refused option: what to use instead
  // It throws an Error for a bad value, which the parser puts the option's name in front of.
  void (*act)(const Call&) = nullptr;
};

struct Group {
  std::string_view title;
  std::span<const Option> options;
};

extern const Group program_options;
extern const Group host_options;
extern const Group placement_options;
extern const Group environment_options;
extern const Group stream_options;
extern const Group parameter_options;
extern const Group report_options;
extern const Group control_options;

std::span<const Group* const> groups();

// By any of its names, with one dash or two. Null if there is none.
const Option* find_option(std::string_view name);

std::string nearest_option(std::string_view name);

// Whether `word` is `name` or the start of it, as Open MPI's keywords may be.
bool abbreviates(std::string_view word, std::string_view name);

}  // namespace bugle::options
