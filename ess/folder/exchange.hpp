#pragma once

#include <functional>
#include <memory>
#include <string>

#include "ess/starter.hpp"

namespace bugle::ess::folder {

struct Extras {
  std::string occasion;            // tells apart jobs that have one name
  std::function<void()> end_rest;  // for an abort that some ranks are too busy to notice
};

// For a starter that passes no keys: a private folder on a file system that all hosts share. It is
// not touched before the ranks meet.
std::unique_ptr<Exchange> exchange(const mca::Settings& settings, const Environment& environment,
                                   const Place& place, Extras extras = {});

}  // namespace bugle::ess::folder
