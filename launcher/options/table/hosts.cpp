#include <array>

#include "launcher/options/option.hpp"
#include "runtime/error.hpp"

namespace bugle::options {
namespace {

using enum Support;

ras::HostSources& hydra_hosts(const Call& call) {
  call.placement().wrap_around = true;
  return call.draft.job_hosts;
}

// For the spellings that both families have.
ras::HostSources& shared_hosts(const Call& call) {
  return call.draft.called_as_hydra ? hydra_hosts(call) : call.app().hosts;
}

void choose_launcher(const Call& call) {
  if (call.value() == "ssh") {
    call.set_parameter("plm", "ssh");
  } else if (call.value() == "rsh") {
    call.set_parameter("plm_ssh_agent", "rsh");
  } else if (call.value() == "fork") {
    call.request().notes.emplace_back(
        "-launcher fork: ranks on this host are always forked, and other hosts are reached by ssh");
  } else {
    throw bad_input("not supported; use ssh, or name a command like it with -launcher-exec");
  }
}

void choose_resource_manager(const Call& call) {
  if (call.value() != "user") throw bad_input("not supported; pass its hosts with --hostfile");
  call.set_parameter("ras", "hostlist,local");
}

constexpr auto options = std::to_array<Option>({
    {"-H --host", "LIST", program, "run on these hosts",
     [](const Call& call) { shared_hosts(call).lists.push_back(call.value()); }},
    {"--hostfile --machinefile", "FILE", program, "run on the hosts of FILE",
     [](const Call& call) { shared_hosts(call).files.push_back(call.value()); }},
    {"-hosts -hostlist -machine -machines -machinelist", "LIST", job,
     "as -H, and go round again past the slots",
     [](const Call& call) { hydra_hosts(call).lists.push_back(call.value()); }},
    {"-f", "FILE", job, "as --hostfile, and go round again past the slots",
     [](const Call& call) { hydra_hosts(call).files.push_back(call.value()); }},
    {"--default-hostfile", "FILE", job, "the host file where no other hosts are named",
     [](const Call& call) { call.set_parameter("ras_hostlist_default_file", call.value()); }},
    {"-launcher -bootstrap", "NAME", job, "reach other hosts by ssh or rsh; fork is accepted",
     choose_launcher},
    {"-launcher-exec -bootstrap-exec", "COMMAND", job, "use COMMAND in place of ssh",
     [](const Call& call) { call.set_parameter("plm_ssh_agent", call.value()); }},
    {"-rmk", "NAME", job, "with user, take only the hosts that are named; others are refused",
     choose_resource_manager},
    {"-localhost", "NAME", accepted, "daemons try all of the launcher's addresses"},
    {"-enable-hostname-propagation -disable-hostname-propagation", "", accepted,
     "each rank finds its host's name itself"},
    {"--hetero-nodes", "", accepted, "hosts may always be unlike"},
    {"--novm", "", accepted, "hosts without ranks need no flag"},
    {"--use-regexp --fwd-mpirun-port", "", accepted, "daemons find each other without it"},
    {"-disable-x", "", accepted, "Bugle asks ssh for no X forwarding"},
    {"-enable-x", "", refused, "use --mca plm_ssh_args -X"},
    {"--launch-agent --pmix-prefix -hybrid-hosts", "", refused,
     "say where Bugle is on other hosts with --mca plm_prefix DIR"},
    {"--do-not-resolve", "", refused, "use --dry-run --topology FILE, which resolves no name"},
    {"--max-vm-size", "", refused, "name fewer hosts with -H"},
    {"-order-nodes", "", refused, "list the hosts in the order that you want"},
    {"--add-host --add-hostfile", "", refused, "use -H or --hostfile"},
});

}  // namespace

constexpr Group host_options{"Hosts", options};

}  // namespace bugle::options
