#include "launcher/options/parser.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "launcher/options/app_file.hpp"
#include "runtime/error.hpp"
#include "runtime/text/words.hpp"

namespace bugle::options {
namespace {

using Words = std::span<const std::string>;

constexpr std::string_view between_programs = ":";
constexpr std::size_t max_programs = 65536;

std::string take(Words& words) {
  const std::string& word = words.front();
  words = words.subspan(1);
  return word;
}

// As a message shows it: on one line, and not at any length.
std::string shown(std::string_view word) {
  constexpr std::size_t most = 80;
  const auto is_plain = [](unsigned char letter) { return letter > ' '; };
  if (!word.empty() && word.size() <= most && std::ranges::all_of(word, is_plain)) {
    return std::string(word);
  }
  return fmt::format("{:?}", word.substr(0, most));
}

struct Spelling {
  const Option* option;
  std::string name;
  std::vector<std::string> values;  // the one in "--name=value" or "-n4"
};

Spelling recognise(const std::string& word) {
  const auto equals = word.find('=');
  const std::string name = word.substr(0, equals);
  if (const Option* option = find_option(name)) {
    if (equals == std::string::npos) return {option, name};
    return {option, name, {word.substr(equals + 1)}};
  }
  const auto digits = word.find_last_not_of("0123456789") + 1;
  const Option* counted = find_option(word.substr(0, digits));
  if (counted != nullptr && counted->values == "N") {
    return {counted, word.substr(0, digits), {word.substr(digits)}};
  }
  throw bad_input("unknown option {}; did you mean {}? (bugle --help lists the options)",
                  shown(name), nearest_option(name.substr(0, 80)));
}

// "-genv NAME=VALUE" is "-genv NAME VALUE".
void split_assignment(std::vector<std::string>& values) {
  const auto equals = values.front().find('=');
  if (equals == std::string::npos) return;
  values = {values.front().substr(0, equals), values.front().substr(equals + 1)};
}

void take_values(Spelling& spelling, Words& words) {
  auto& [option, name, values] = spelling;
  const auto wanted = text::split(option->values, " ").size();
  if (wanted == 0 && !values.empty()) throw bad_input("{} takes no value", name);
  for (;;) {
    if (wanted == 2 && values.size() == 1) split_assignment(values);
    if (values.size() == wanted) break;
    if (words.empty()) throw bad_input("{} needs {} after it", name, option->values);
    values.push_back(take(words));
  }
  if (wanted > 0 && values.front().empty() && option->values != "PATTERN") {
    throw bad_input("{} needs {} after it, not an empty word", name, option->values);
  }
  if (option == find_option("--help") && !words.empty() && words.front() == "all") {
    values.push_back(take(words));
  }
}

// Word processors and web pages turn a hyphen into one of these.
void refuse_typographic_dash(std::string_view word) {
  for (const std::string_view dash : {"\u2013", "\u2014", "\u2212"}) {
    if (word.starts_with(dash)) {
      throw bad_input("{} starts with a typographic dash; type - in its place", shown(word));
    }
  }
}

bool concerns_daemons(const Option& option) {
  const auto is_it = [&](const Option& other) { return &other == &option; };
  return option.support == Support::accepted || std::ranges::any_of(host_options.options, is_it) ||
         std::ranges::any_of(std::array{"--mca", "--prtemca", "--tune", "--tmpdir", "--quiet"},
                             [&](const char* name) { return is_it(*find_option(name)); });
}

}  // namespace

std::string misplaced_note(std::string_view name, const Draft& draft) {
  return fmt::format("{} has no effect here; give it to {}", name,
                     draft.starts_daemons ? "each job's bugle" : "bugle-dvm start");
}

void Parser::read_command_line(Words words) {
  read_options(words);
  if (!draft_.request.answer.empty()) return;
  if (draft_.app_file.empty()) {
    if (words.empty()) throw bad_input("no program to run; try bugle -n 4 ./app, or bugle --help");
    read_programs(words, {});
    if (draft_.app_file.empty()) return;
  } else if (words.empty()) {
    return read_app_file();
  }
  throw bad_input("programs are given both in {} and on the command line; keep them in one place",
                  draft_.app_file);
}

// The options in front of --app are those of each program that has none of its own.
void Parser::read_app_file() {
  const ProgramDraft defaults = draft_.program;
  if (draft_.job_hosts.empty()) draft_.job_hosts = defaults.request.hosts;
  draft_.before_first_program = false;
  for (const auto& line : read_app_lines(draft_.app_file)) {
    source_ = fmt::format("{}:{}", draft_.app_file, line.number);
    try {
      draft_.program = defaults;
      draft_.program.request.hosts = {};
      Words words = line.words;
      const bool needs_program = read_options(words);
      if (needs_program || !words.empty()) read_programs(words, defaults);
    } catch (const Error& error) {
      throw bad_input("{}: {}", source_, error.what());
    }
  }
  if (draft_.programs.empty()) throw bad_input("the app file {} names no program", draft_.app_file);
}

// From the name of the first program, whose options have been read.
void Parser::read_programs(Words words, const ProgramDraft& defaults) {
  draft_.before_first_program = false;
  while (draft_.request.answer.empty()) {
    const auto end = std::ranges::find(words, between_programs);
    if (end == words.begin()) throw bad_input("a program is missing after its options");
    if (words.front().empty()) throw bad_input("the program's name is an empty word");
    if (draft_.programs.size() == max_programs) {
      throw bad_input("more programs than the limit of {}", max_programs);
    }
    refuse_typographic_dash(words.front());
    draft_.program.request.argv.assign(words.begin(), end);
    draft_.programs.push_back(std::exchange(draft_.program, defaults));
    draft_.program.request.hosts = {};
    // Scripts that build the line in a loop leave a colon at its end.
    if (words.end() - end <= 1) return;
    words = {end + 1, words.end()};
    read_options(words);
  }
}

// Returns whether any of them is for one program.
bool Parser::read_options(Words& words) {
  bool for_program = false;
  while (!words.empty() && words.front().starts_with('-') && draft_.request.answer.empty()) {
    if (words.front() == "--") {
      take(words);
      break;
    }
    for_program |= read_option(words).support == Support::program;
  }
  return for_program;
}

const Option& Parser::read_option(Words& words) {
  Spelling spelling = recognise(take(words));
  const Option& option = *spelling.option;
  if (option.support == Support::refused) {
    throw bad_input("{} is not supported; {}", spelling.name, option.meaning);
  }
  if (draft_.starts_daemons && !concerns_daemons(option)) {
    draft_.request.notes.push_back(misplaced_note(spelling.name, draft_));
  }
  take_values(spelling, words);
  apply(option, spelling.name, std::move(spelling.values));
  return option;
}

void Parser::apply(const Option& option, std::string_view name, std::vector<std::string> values) {
  const Call call{draft_, std::move(values), source_};
  try {
    if (option.support == Support::job) record_job_wide(option, call.values);
    if (option.act != nullptr) option.act(call);
  } catch (const Error& error) {
    throw bad_input("{} {}: {}", name, shown(call.values.front()), error.what());
  }
}

// Within one program the last value wins, so that a user can override a wrapper script.
void Parser::record_job_wide(const Option& option, const std::vector<std::string>& values) {
  const Use use{draft_.programs.size(), values.empty() ? "" : values.back()};
  const auto [earlier, first] =
      job_wide_.try_emplace({&option, values.size() == 2 ? values.front() : ""}, use);
  if (!first && earlier->second.program != use.program && earlier->second.value != use.value) {
    throw bad_input("it applies to the whole job, and an earlier program has {}; give it once",
                    shown(earlier->second.value));
  }
  earlier->second = use;
}

void Parser::imply(const mca::Assignment& implied) {
  const Option& option = *find_option(implied.name);
  if (job_wide_.contains({&option, ""})) return;
  source_ = implied.setting.source;
  try {
    option.act({draft_, {implied.setting.value}, source_});
  } catch (const Error& error) {
    throw bad_input("{}: {}: {}", source_, shown(implied.setting.value), error.what());
  }
}

}  // namespace bugle::options
