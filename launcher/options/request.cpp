#include "launcher/options/request.hpp"

#include <algorithm>
#include <utility>

#include "launcher/options/foreign_parameters.hpp"
#include "launcher/options/parser.hpp"
#include "launcher/options/variables.hpp"
#include "runtime/error.hpp"

namespace bugle::options {
namespace {

using Assignments = std::vector<mca::Assignment>;

bool is_hydra_name(std::string_view program) {
  return program.ends_with(".hydra") || program.ends_with(".mpich");
}

// Also collects, from the lowest precedence to the highest, the options that parameters stand for.
mca::Loaded load_parameters(Draft& draft, const std::filesystem::path& prefix,
                            Assignments& implied_options) {
  const auto translate = [&](const mca::Assignment& given) {
    Assignments parameters;
    for (auto& meant : translate_with_options(given, draft.request.notes)) {
      (is_option(meant) ? implied_options : parameters).push_back(std::move(meant));
    }
    return parameters;
  };
  return mca::load({.command_line = draft.parameters,
                    .environment = draft.launcher_environment,
                    .implied = implied_with_options(draft.launcher_environment),
                    .tune_files = draft.tune_files,
                    .prefix = prefix,
                    .translate = translate});
}

// What was typed wins, also where it was typed under another option's name.
void apply_implied(const Assignments& options, Parser& parser, Draft& draft) {
  const auto typed = std::exchange(draft.job_environment.edits, {});
  const auto oversubscribe = draft.request.placement.oversubscribe;
  const auto timeout = draft.request.timeout;
  draft.before_first_program = true;
  for (const auto& option : options) parser.imply(option);
  auto& edits = draft.job_environment.edits;
  edits.insert(edits.end(), typed.begin(), typed.end());
  if (oversubscribe) draft.request.placement.oversubscribe = oversubscribe;
  if (timeout) draft.request.timeout = timeout;
}

// A program that names no hosts runs on the job's, or else on the first that any program names.
void settle_hosts(Draft& draft) {
  for (const auto& program : draft.programs) {
    if (draft.job_hosts.empty()) draft.job_hosts = program.request.hosts;
  }
  for (auto& program : draft.programs) {
    auto& hosts = program.request.hosts;
    const bool is_its_own = !hosts.empty();
    if (!is_its_own) hosts = draft.job_hosts;
    hosts.is_its_own = is_its_own;
  }
  const auto& settings = draft.request.settings;
  const auto file = settings.find("ras_hostlist_default_file");
  if (draft.job_hosts.empty() && file != settings.end() &&
      file->second.source.ends_with("HYDRA_HOST_FILE")) {
    draft.request.placement.wrap_around = true;
  }
}

void settle_line_prefix(const LineMarks& marks, OutputRequest& output) {
  if (marks.time.empty() && marks.rank.empty()) return;
  output.line_prefix = marks.time + marks.rank + "<%s>:" + marks.after + output.line_prefix;
}

// Standing daemons have their own parameters, and each of their jobs has the rest.
void note_misplaced_parameters(Draft& draft, const mca::Settings& foreign) {
  auto& request = draft.request;
  if (!draft.starts_daemons && request.dvm_file.empty()) return;
  for (const mca::Settings* settings : {&std::as_const(request.settings), &foreign}) {
    for (const auto& [name, setting] : *settings) {
      const auto word = name.substr(0, name.find('_'));
      const bool is_for_both = word == "ras" || word == "mca" || word == "transport";
      const bool is_for_daemons =
          word == "plm" || word == "routed" || word == "daemon" || word == "session";
      if (setting.source != command_line || is_for_both || is_for_daemons == draft.starts_daemons)
        continue;
      request.notes.push_back(misplaced_note(name, draft));
    }
  }
}

void check(const Request& request) {
  if (request.json && !request.dry_run) throw bad_input("--json prints a plan; add --dry-run");
  std::uint64_t ranks = 0;
  for (const auto& app : request.apps) ranks += app.ranks.value_or(0);
  if (ranks > max_ranks) {
    throw bad_input("the programs have {} ranks in all, past the limit of {}", ranks, max_ranks);
  }
  const auto is_counted = [](const AppRequest& app) { return app.ranks.has_value(); };
  if (std::ranges::all_of(request.apps, is_counted) && request.input_rank >= ranks) {
    throw bad_input("--stdin {}: the job's last rank is {}", request.input_rank, ranks - 1);
  }
}

}  // namespace

Request parse(const std::vector<std::string>& words, const Environment& environment,
              const std::filesystem::path& prefix) {
  Draft draft{environment, !words.empty() && is_hydra_name(words.front()),
              !words.empty() && words.front() == dvm_program};
  Request& request = draft.request;
  request.placement.wrap_around = draft.called_as_hydra;
  Parser parser(draft);
  parser.read_command_line(std::span(words).subspan(words.empty() ? 0 : 1));
  if (!request.answer.empty()) return std::move(request);

  Assignments implied_options;
  mca::Loaded loaded = load_parameters(draft, prefix, implied_options);
  request.settings = std::move(loaded.own);
  apply_implied(implied_options, parser, draft);
  note_misplaced_parameters(draft, loaded.foreign);
  settle_hosts(draft);
  settle_line_prefix(draft.marks, request.output);
  for (auto& program : draft.programs) {
    settle_variables(program, draft, loaded.foreign);
    request.apps.push_back(std::move(program.request));
  }
  check(request);
  if (request.quiet) request.notes.clear();
  return std::move(request);
}

}  // namespace bugle::options
