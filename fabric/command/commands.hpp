#pragma once

#include <string>

#include "runtime/mca/settings.hpp"

namespace bugle::fabric {

// The command line. A file that is not named is an empty string.
struct Request {
  std::string topology;
  std::string lfts;
  std::string vl_map;
  std::string qos_policy;
  std::string mcast;
  std::string picture;
  bool port_guids = false;
  bool strict = false;
  bool json = false;
  double progress_after = 1;
  mca::Settings settings;
};

// Each returns the exit status.
int run_route(const Request& request);
int run_verify(const Request& request);
int run_draw(const Request& request);

}  // namespace bugle::fabric
