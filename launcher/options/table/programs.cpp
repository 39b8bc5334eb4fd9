#include <array>

#include "launcher/options/option.hpp"
#include "runtime/error.hpp"
#include "runtime/text/words.hpp"

namespace bugle::options {
namespace {

using enum Support;

void use_app_file(const Call& call) {
  if (!call.draft.app_file.empty()) {
    throw bad_input("a job has one app file; put these programs in {}", call.draft.app_file);
  }
  call.draft.app_file = call.value();
}

void name_process_set(const Call& call) {
  if (call.value().find(',') != std::string::npos)
    throw bad_input("a set's name cannot hold a comma");
  call.app().process_set = call.value();
}

void set_universe_size(const Call& call) {
  const auto word = text::lower_case(call.value());
  call.request().universe_size.reset();
  if (word != "system" && word != "infinite")
    call.request().universe_size = call.count(1, max_ranks);
}

constexpr auto options = std::to_array<Option>({
    {"-n -np -c", "N", program, "start N ranks",
     [](const Call& call) { call.app().ranks = call.count(1, max_ranks); }},
    {"--wdir --wd", "DIR", program, "start in DIR",
     [](const Call& call) { call.app().wdir = call.value(); }},
    {"--path", "DIRS", program, "look for the program in DIRS before PATH",
     [](const Call& call) { call.app().path = call.value(); }},
    {"--app -configfile", "FILE", job, "read the programs from FILE, one a line", use_app_file},
    {"--pset", "NAME", program, "make its ranks the process set NAME, for MPI sessions",
     name_process_set},
    {"-usize", "N", job,
     "the universe size, in place of the hosts' slots; SYSTEM and INFINITE mean those",
     set_universe_size},
    {"--allow-run-as-root", "", accepted, "root needs no flag"},
    {"--personality", "NAME", accepted, "every MPI library's protocol is always offered"},
    {"-soft", "", refused, "give one count with -n"},
    {"-arch", "", refused, "choose each program's hosts with -H"},
    {"-file", "", refused, "use --app for programs and --tune for parameters"},
    {"--preload-binary -s --preload-files", "", refused,
     "copy the files to each host first, or use a shared folder"},
    {"--set-cwd-to-session-dir", "", refused, "use --wdir"},
    {"--index-argv-by-rank", "", refused, "read BUGLE_RANK in the program"},

});

}  // namespace

constexpr Group program_options{"Programs", options};

}  // namespace bugle::options
