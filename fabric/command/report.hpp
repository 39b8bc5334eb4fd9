#pragma once

#include <string>

#include "fabric/multicast.hpp"
#include "fabric/verify.hpp"

namespace bugle::fabric {

struct Report {
  const Fabric& fabric;
  const Verdict& verdict;
  bool passed;
  std::string engine;  // empty for tables from a file
  std::map<Lid, MulticastTree> trees;
};

std::string as_text(const Report& report);
std::string as_json(const Report& report);

}  // namespace bugle::fabric
