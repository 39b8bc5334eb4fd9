#pragma once

#include "launcher/planner.hpp"

// A job is first placed as if the daemons were idle. That gives the shape of the slots that it
// needs, and it then moves to the ones that it is granted.
namespace bugle::launcher {

// The slots just where the plan has ranks.
wire::SlotsWanted slots_in_place(const Plan& plan);

// Any that would do as well. Nothing if the plan rests on particular CPUs or GPUs, or on more than
// its hosts' slots.
std::optional<wire::SlotsWanted> slots_anywhere(const Plan& plan, const RollCall& roll_call);

// For grants from slots_anywhere. A rank that `binds` gets the cores of its slots.
void move_to_slots(Plan& plan, const wire::SlotsWanted& wanted,
                   const std::vector<wire::Grant>& grants, const RollCall& roll_call, bool binds);

}  // namespace bugle::launcher
