#include "launcher/options/help.hpp"

#include <fmt/format.h>

#include "launcher/options/option.hpp"
#include "runtime/text/words.hpp"

namespace bugle::options {
namespace {

std::string_view verdict(Support support) {
  if (support == Support::accepted) return "accepted: ";
  return support == Support::refused ? "refused: " : "";
}

}  // namespace

std::string summary() {
  return R"(Usage: bugle [options] -n N program [args] [: -n M program [args]]...

Starts Open MPI, MPICH and plain programs on this host or across many.

Examples:
  bugle -n 4 ./app                          four ranks on this host
  bugle -H a:2,b:2 ./app                    two ranks on each of two hosts
  bugle --hostfile hosts -N 8 ./app         eight ranks on each host of a file
  bugle -n 1 ./master : -n 7 ./worker       two programs in one job
  bugle -n 8 --map-by numa --dry-run ./app  see where the ranks would go

Programs:
  -n, -np N              start N ranks
  --wdir DIR             start in DIR
  -x NAME=VALUE          set a variable; the ranks get your others anyway
  --app FILE             read the programs from FILE, one a line
  --timeout SECONDS      end the job after this long

Hosts:
  -H LIST                such as a:4,user@b:4,node[01-16]:8
  --hostfile FILE        a host a line: HOST, HOST:4 or HOST slots=4
  --oversubscribe        allow more ranks than the slots that were stated

Placement (by default, each rank gets an equal share of its host's cores):
  -N N                   N ranks on each host
  --map-by POLICY        slot, node, core, numa, package, ppr:N:OBJECT, ...
  --rank-by POLICY       slot, node, fill or span
  --bind-to OBJECT       none, hwthread, core, l3cache, numa, package, ...
  --gpus-per-rank N      show each rank its N nearest GPUs

Input and output:
  --stdin RANK           who reads standard input: a rank (0), all or none
  --tag-output, -l       start each line with its rank
  --output-filename DIR  also write DIR/1/rank.N/stdout and stderr

Looking and tuning:
  --dry-run [--json]     print the plan and start nothing
  --report-bindings      draw each host's cores with the ranks on them
  --timing               show where start-up time went
  --mca NAME VALUE       set a parameter of Bugle's (see bugle-info) or Open MPI's
  -q, --quiet            print no notes
  -V, --version          print the version

The spellings of mpirun and mpiexec work too: bugle --help all lists them.

Exit status: 0, or that of the first rank to fail; 128+N for signal N; 2 for bad
input; 124 for a timeout; 125 if the runtime failed; 126 or 127 if the program
could not be run or found.
)";
}

std::string manual() {
  std::string text = "Every name may be typed with one dash or two.\n";
  for (const Group* group : groups()) {
    text += fmt::format("\n{}:\n", group->title);
    for (const Option& option : group->options) {
      text += fmt::format("  {}{}{}\n      {}{}\n", fmt::join(text::split(option.names, " "), ", "),
                          option.values.empty() ? "" : " ", option.values, verdict(option.support),
                          option.meaning);
    }
  }
  return text;
}

}  // namespace bugle::options
