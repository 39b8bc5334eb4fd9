#pragma once

#include <string>
#include <vector>

#include "launcher/options/request.hpp"
#include "runtime/text/words.hpp"
#include "tests/text/fixtures.hpp"

namespace bugle::options {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Pair;
using tests::refuses;

// Of a command line whose words hold no spaces.
inline Request request_of(const std::string& line, const Environment& environment = {},
                          const std::string& called = "bugle") {
  return parse(text::split(called + " " + line, " "), environment, {});
}

inline auto parsing(const std::string& line, const Environment& environment = {}) {
  return [line, environment] { request_of(line, environment); };
}

}  // namespace bugle::options
