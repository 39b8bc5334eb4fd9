#pragma once

#include <string>

#include "launcher/info/inventory.hpp"

namespace bugle::info {

std::string as_text(const Inventory& inventory);
std::string as_text(const Routes& routes);

std::string as_json(const Inventory& inventory);
std::string as_json(const Routes& routes);

}  // namespace bugle::info
