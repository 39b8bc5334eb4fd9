#pragma once

#include <pmix.h>
#include <pmix_server.h>

#include <functional>
#include <map>
#include <span>
#include <string>

#include "daemon/pmi/pmix_server.hpp"

// What the OpenPMIx library calls, on its own thread. It refuses at once whatever has no function
// in its module.
namespace bugle::pmi {

// The calls carry no context of ours, so there is one of these for the process.
struct PmixHost {
  os::Loop* loop = nullptr;
  Exchange* exchange = nullptr;
  std::map<std::string, PmixJob*> jobs;  // those with ranks here
};
PmixHost& pmix_host();

// Runs `task` on the loop, with null if the job is not, or no longer, here.
void with_job(const pmix_proc_t& process, std::function<void(PmixJob*)> task);

// Tells the jobs who has joined or finalized. The loop does so in its turn, but it may hear of a
// rank's exit first.
void deliver_notices();

pmix_proc_t process_of(const std::string& job, Rank rank);
const pmix_value_t* find_value(std::span<const pmix_info_t> infos, std::string_view key);
std::string find_string(std::span<const pmix_info_t> infos, std::string_view key);

void serve_wire_up(pmix_server_module_t& module);    // joining, fences, keys, groups, aborts
void serve_questions(pmix_server_module_t& module);  // spawn, names, process sets

}  // namespace bugle::pmi
