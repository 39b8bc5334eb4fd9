#pragma once

#include <functional>
#include <map>
#include <string>

namespace bugle::mca {

struct Setting {
  std::string value;
  std::string source;  // "command line", "environment BUGLE_MCA_routed", "FILE:LINE"
};

// What users have set, by parameter name, after precedence. It travels to the daemons as it is.
using Settings = std::map<std::string, Setting, std::less<>>;

}  // namespace bugle::mca
