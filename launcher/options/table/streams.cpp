#include <fmt/format.h>

#include <array>
#include <set>

#include "launcher/options/option.hpp"
#include "runtime/error.hpp"
#include "runtime/text/words.hpp"

namespace bugle::options {
namespace {

using enum Support;

// A path as a pattern that stands for itself.
std::string literal(std::string_view text) {
  std::string pattern;
  for (const char letter : text) pattern.append(letter == '%' ? 2 : 1, letter);
  return pattern;
}

// Hydra counts jobs from 0, and its %t is the seconds since the start.
std::string from_hydra(std::string_view hydra) {
  std::string pattern;
  for (std::size_t at = 0; at < hydra.size(); ++at) {
    if (hydra[at] != '%') {
      pattern += hydra[at];
      continue;
    }
    const auto field = hydra.substr(at++, 2);
    if (field.size() < 2 || std::string_view("rgpht%").find(field[1]) == std::string_view::npos) {
      throw bad_input("{:?} is not one of %r, %g, %p, %h, %t and %%", field);
    }
    pattern += field == "%g" ? "%G" : field == "%t" ? "%e" : field;
  }
  return pattern;
}

// What follows the path in the names of the files.
struct Layout {
  std::string_view job;
  std::string_view out;
  std::string_view err;
};

constexpr Layout under_folder{"/%g", "/rank.%R/stdout", "/rank.%R/stderr"};
constexpr Layout beside_stem{".%g", ".%R.out", ".%R.err"};

// Off the end, in lower case.
std::set<std::string> take_qualifiers(std::string_view& directive) {
  std::set<std::string> taken;
  for (auto colon = directive.rfind(':'); colon != std::string_view::npos;
       colon = directive.rfind(':')) {
    const auto qualifier = text::lower_case(directive.substr(colon + 1));
    if (qualifier == "pattern") throw bad_input("pattern is not supported; use -outfile-pattern");
    if (qualifier != "copy" && qualifier != "nocopy" && qualifier != "raw" &&
        qualifier != "nojobid")
      break;
    taken.insert(qualifier);
    directive = directive.substr(0, colon);
  }
  return taken;
}

void write_files(const Call& call, std::string_view path, const Layout& layout) {
  const auto qualifiers = take_qualifiers(path);
  if (path.empty()) throw bad_input("the path is missing");
  const auto start = literal(path).append(qualifiers.contains("nojobid") ? "" : layout.job);
  OutputRequest& output = call.request().output;
  output.stdout_file = fmt::format("{}{}", start, layout.out);
  output.stderr_file = fmt::format("{}{}", start, layout.err);
  output.copy_to_terminal = !qualifiers.contains("nocopy");
}

void mark_lines(const Call& call, std::string_view word) {
  LineMarks& marks = call.draft.marks;
  if (abbreviates(word, "tag") || abbreviates(word, "tag-fullname")) {
    marks.rank = "[%g,%r]";
  } else if (abbreviates(word, "tag-detailed")) {
    marks.rank = "[%g,%r][%h]";
  } else if (abbreviates(word, "rank")) {
    marks.rank = "[%r]";
  } else if (abbreviates(word, "timestamp")) {
    marks.time = "[%t]";
  } else {
    throw bad_input(
        "{:?} is not supported; use tag, tag-detailed, rank, timestamp, merge, dir=DIR or "
        "file=STEM",
        word);
  }
  marks.after = " ";
}

void output_directive(const Call& call, std::string_view directive) {
  const auto equals = directive.find('=');
  const auto key = directive.substr(0, equals);
  if (equals != std::string_view::npos && abbreviates(key, "directory")) {
    return write_files(call, directive.substr(equals + 1), under_folder);
  }
  if (equals != std::string_view::npos && abbreviates(key, "filename")) {
    return write_files(call, directive.substr(equals + 1), beside_stem);
  }
  take_qualifiers(directive);
  if (abbreviates(directive, "merge-stderr-to-stdout")) {
    call.request().output.merge_stderr = true;
  } else if (!directive.empty()) {
    mark_lines(call, directive);
  }
}

void output(const Call& call) {
  for (const auto& directive : text::split(call.value(), ",")) output_directive(call, directive);
}

void input_to(const Call& call) {
  Request& request = call.request();
  const auto word = text::lower_case(call.value());
  const auto rank = text::parse_count(word);
  if (!rank && word != "all" && word != "none") throw bad_input("expected a rank, all or none");
  request.input_to = rank ? InputTo::one_rank : word == "all" ? InputTo::all : InputTo::none;
  request.input_rank = rank.value_or(0);
}

constexpr auto options = std::to_array<Option>({
    {"--stdin", "RANK", job, "who reads standard input: a rank, all or none", input_to},
    {"--tag-output", "", job, "start each line with [job,rank] and its stream",
     [](const Call& call) { call.draft.marks.rank = "[%g,%r]"; }},
    {"--timestamp-output", "", job, "start each line with the time and its stream",
     [](const Call& call) { call.draft.marks.time = "%t"; }},
    {"--merge-stderr-to-stdout", "", job, "send standard error to standard output",
     [](const Call& call) { call.request().output.merge_stderr = true; }},
    {"--output-filename --output-directory", "DIR", job,
     "also write DIR/1/rank.N/stdout and stderr; DIR:nocopy writes only those",
     [](const Call& call) { write_files(call, call.value(), under_folder); }},
    {"--output", "LIST", job,
     "any of tag, tag-detailed, rank, timestamp, merge, dir=DIR and file=STEM", output},
    {"-l -prepend-rank", "", job, "start each line with [rank]",
     [](const Call& call) { call.request().output.line_prefix = "[%r] "; }},
    {"-prepend-pattern", "PATTERN", job, "start each line with PATTERN",
     [](const Call& call) { call.request().output.line_prefix = from_hydra(call.value()); }},
    {"-outfile-pattern -outfile", "PATTERN", job, "send standard output to these files",
     [](const Call& call) { call.request().output.stdout_file = from_hydra(call.value()); }},
    {"-errfile-pattern -errfile", "PATTERN", job, "send standard error to these files",
     [](const Call& call) { call.request().output.stderr_file = from_hydra(call.value()); }},
    {"--xml --xml-file", "", refused, "use --tag-output or --output-filename"},
    {"-output-from", "", refused, "use -outfile-pattern out.%r and read that rank's file"},
    {"--xterm", "", refused, "start those ranks as a program of their own, through xterm -e"},
});

}  // namespace

constexpr Group stream_options{"Input and output", options};

}  // namespace bugle::options
