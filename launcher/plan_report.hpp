#pragma once

#include <map>
#include <string>

#include "launcher/planner.hpp"

namespace bugle::launcher {

using Components = std::map<std::string, std::string>;  // by framework

Components components_of(const Plan& plan, const options::Request& request,
                         const Environment& environment, const RollCall& roll_call);

// What --dry-run prints, for people and for scripts.
std::string plan_as_text(const Plan& plan, const Components& components);
std::string plan_as_json(const Plan& plan, const Components& components);

}  // namespace bugle::launcher
