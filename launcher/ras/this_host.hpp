#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "launcher/ras/allocation.hpp"

namespace bugle::ras {

bool is_own_user(std::string_view user);

// For each of `names`, which are in lower case, whether it stands for this host.
std::vector<bool> stand_for_this_host(const std::vector<std::string>& names,
                                      const std::vector<Resolve>& resolves);

}  // namespace bugle::ras
