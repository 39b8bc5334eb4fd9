#pragma once

#include <string>
#include <string_view>
#include <utility>

#include "launcher/ras/framework.hpp"
#include "runtime/error.hpp"

namespace bugle::ras {

// What `read` makes of a variable's value. An Error names the variable.
template <class Read>
auto read_variable(const Environment& environment, std::string_view name, Read read) {
  const std::string value = value_of(environment, name);
  if (value.empty()) throw bad_input("{} is not set, though this is a scheduler's job", name);
  try {
    return read(value);
  } catch (const Error& error) {
    throw bad_input("{}: {}", name, error.what());
  }
}

// A scheduler that lists its hosts in one variable, or in the file that the variable names, and
// runs the job's script on the first.
class Scheduler : public Allocator {
 public:
  using Read = Mentions (*)(const std::string& value);

  static mca::Offer<Allocator> offer(const Context& context, std::string_view variable, Read read) {
    if (!context.has(variable)) return mca::Unavailable{fmt::format("{} is not set", variable)};
    return std::make_unique<Scheduler>(*context.environment, variable, read);
  }

  Scheduler(const Environment& environment, std::string_view variable, Read read)
      : environment_(environment), variable_(variable), read_(read) {}

  Mentions grant() const override { return read_variable(environment_, variable_, read_); }
  Terms terms() const override { return {.may_be_here = 1}; }

 private:
  const Environment& environment_;
  std::string_view variable_;
  Read read_;
};

}  // namespace bugle::ras
