#include <algorithm>
#include <array>
#include <limits>

#include "launcher/options/option.hpp"
#include "runtime/error.hpp"
#include "runtime/text/words.hpp"

namespace bugle::options {
namespace {

using enum Support;

// Open MPI's 0 and Hydra's -1 are no limit.
void limit_time(const Call& call) {
  constexpr std::uint32_t most = std::numeric_limits<int>::max();
  const std::uint32_t seconds = call.value() == "-1" ? 0 : call.count(0, most);
  call.request().timeout.reset();
  if (seconds > 0) call.request().timeout = std::chrono::seconds(seconds);
}

void limit_launch_time(const Call& call) { call.set_parameter("plm_launch_timeout", call.value()); }

void runtime_option(const Call& call, std::string_view word) {
  const auto key = text::lower_case(word.substr(0, word.find('=')));
  const std::string value(word.substr(std::min(key.size() + 1, word.size())));
  const bool on = value.empty() || value == "1" || text::lower_case(value) == "true";
  const Call inner{call.draft, {value}, call.source};
  if (key == "timeout") return limit_time(inner);
  if (key == "spawn-timeout") return limit_launch_time(inner);
  if (on && key == "donotlaunch") {
    call.request().dry_run = true;
  } else if (!on || (key != "error-nonzero-status" && key != "show-progress" &&
                     key != "report-state-on-timeout" && key != "fwd-environment")) {
    throw bad_input("{:?} is not supported; use donotlaunch, timeout=S or spawn-timeout=S", word);
  }
}

void runtime_options(const Call& call) {
  for (const auto& word : text::split(call.value(), ",")) runtime_option(call, word);
}

void forward_signals(const Call& call) {
  constexpr auto forwarded =
      std::to_array<std::string_view>({"term", "int", "hup", "usr1", "usr2", "tstp", "cont"});
  for (const std::string_view name : text::split(text::lower_case(call.value()), ",")) {
    const auto bare = name.starts_with("sig") ? name.substr(3) : name;
    if (std::ranges::find(forwarded, bare) == forwarded.end()) {
      throw bad_input("Bugle always forwards TERM, INT, HUP, USR1, USR2, TSTP and CONT; use those");
    }
  }
}

void tolerate_faults(const Call& call) {
  const auto word = text::lower_case(call.value());
  const bool is_on =
      word == "ulfm" || word == "mpi" || word == "yes" || word == "true" || word == "1";
  if (!is_on && word != "no" && word != "false" && word != "0") throw bad_input("say ulfm or no");
  call.request().on_death = is_on ? OnDeath::go_on : OnDeath::end_job;
}

// Open MPI writes it as file:PATH.
void use_daemons(const Call& call) {
  constexpr std::string_view scheme = "file:";
  call.request().dvm_file =
      call.value().substr(call.value().starts_with(scheme) ? scheme.size() : 0);
}

constexpr auto options = std::to_array<Option>({
    {"--timeout", "SECONDS", job, "end the job after this long, with status 124", limit_time},
    {"--spawn-timeout", "SECONDS", job, "give up on a daemon that takes this long to start",
     limit_launch_time},
    {"--runtime-options --rtos", "LIST", job,
     "donotlaunch, timeout=S and spawn-timeout=S; those that are the default are accepted",
     runtime_options},
    {"--forward-signals", "LIST", accepted,
     "TERM, INT, HUP, USR1, USR2, TSTP and CONT always reach the ranks; others are refused",
     forward_signals},
    {"--get-stack-traces", "", job, "at a timeout or SIGQUIT, add the ranks' stacks, through gdb",
     [](const Call& call) { call.request().stack_traces = true; }},
    {"--with-ft", "MODE", job, "ulfm: when a rank dies, tell the others and let them go on; or no",
     tolerate_faults},
    {"-disable-auto-cleanup -dac", "", job, "the same, but the dead rank's status is the job's",
     [](const Call& call) { call.request().on_death = OnDeath::go_on_and_fail; }},
    {"--dvm", "FILE", job, "run on the standing daemons that bugle-dvm start FILE started",
     use_daemons},
    {"--report-state-on-timeout", "", accepted, "a timeout says how far the ranks had got"},
    {"--disable-recovery -enable-auto-cleanup", "", accepted, "one failed rank ends the job"},
    {"--report-child-jobs-separately", "", accepted,
     "a spawned job's failure names that job, and ends its parent too"},
    {"--enable-recovery --continuous --max-restarts", "", refused,
     "ranks are never started again; see --with-ft"},
    {"--debug --debugger -tv --stop-on-exec --stop-in-init --stop-in-app", "", refused,
     "start the program through a debugger, as in bugle -n 1 gdb ./app"},
    {"--hnp --report-uri --terminate", "", refused, "use bugle-dvm and --dvm"},
    {"--ompi-server -nameserver", "", refused,
     "jobs on the same standing daemons (--dvm) see each other's names"},
});

}  // namespace

constexpr Group control_options{"Control", options};

}  // namespace bugle::options
