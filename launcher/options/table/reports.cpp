#include <array>

#include "launcher/options/help.hpp"
#include "launcher/options/option.hpp"
#include "runtime/error.hpp"
#include "runtime/text/words.hpp"

namespace bugle::options {
namespace {

using enum Support;

void display(const Call& call) {
  for (const auto& word : text::split(call.value(), ",")) {
    if (abbreviates(word, "map-devel") || abbreviates(word, "allocation")) {
      call.request().display_map = true;
    } else if (abbreviates(word, "bindings")) {
      call.request().report_bindings = true;
    } else {
      throw bad_input("{:?} is not supported; use map, bindings, allocation, or --dry-run --json",
                      word);
    }
  }
}

constexpr auto options = std::to_array<Option>({
    {"--dry-run --do-not-launch", "", job, "print the plan and start nothing",
     [](const Call& call) { call.request().dry_run = true; }},
    {"--json", "", job, "with --dry-run, the plan as JSON",
     [](const Call& call) { call.request().json = true; }},
    {"--topology", "FILE", job, "an hwloc XML file stands for every host",
     [](const Call& call) { call.request().topology_file = call.value(); }},
    {"--report-bindings", "", job, "draw the placement on standard error",
     [](const Call& call) { call.request().report_bindings = true; }},
    {"--display", "LIST", job, "any of map, bindings and allocation", display},
    {"--display-map --display-devel-map --display-diffable-map", "", job,
     "draw the placement on standard output",
     [](const Call& call) { call.request().display_map = true; }},
    {"--display-allocation --display-devel-allocation", "", job,
     "the same, since the drawing shows the hosts",
     [](const Call& call) { call.request().display_map = true; }},
    {"--timing -v --verbose -profile", "", job, "show where start-up time went",
     [](const Call& call) { call.request().timing = true; }},
    {"-q --quiet", "", job, "print no notes",
     [](const Call& call) { call.request().quiet = true; }},
    {"-h --help", "", job, "print a summary, or with the word all, every option",
     [](const Call& call) { call.request().answer = call.values.empty() ? summary() : manual(); }},
    {"-V --version -info", "", job, "print the version",
     [](const Call& call) { call.request().answer = "bugle " BUGLE_VERSION "\n"; }},
    {"--show-progress", "", accepted, "on a terminal, a slow launch shows the hosts it awaits"},
    {"--leave-session-attached", "", accepted, "daemons stay attached to their ssh sessions"},
    {"--no-aggregate-help", "", accepted, "Bugle holds back none of the ranks' messages"},
    {"--parseable --parsable -p --output-proctable", "", refused, "use --dry-run --json"},
    {"--display-topo", "", refused, "use --display map, or hwloc's lstopo"},
    {"-d --debug-devel --debug-daemons --debug-daemons-file --report-events", "", refused,
     "use --dry-run, --timing or bugle-info"},
    {"--report-pid", "", refused, "start bugle with & and read $!"},
    {"-print-all-exitcodes", "", refused,
     "the first rank to fail is always named, with its status"},
});

}  // namespace

constexpr Group report_options{"Reports", options};

}  // namespace bugle::options
