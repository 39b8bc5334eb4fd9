#pragma once

#include <string>

#include "ess/member.hpp"
#include "launcher/info/inventory.hpp"
#include "runtime/job/hfi_unit.hpp"

namespace bugle::info {

std::string as_text(const Inventory& inventory);
std::string as_text(const Routes& routes);
std::string as_text(const ess::Self& self);
std::string as_text(const hfi::Units& units);

std::string as_json(const Inventory& inventory);
std::string as_json(const Routes& routes);
std::string as_json(const ess::Self& self);
std::string as_json(const hfi::Units& units);

}  // namespace bugle::info
