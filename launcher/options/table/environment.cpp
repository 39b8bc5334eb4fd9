#include <array>

#include "launcher/options/option.hpp"
#include "runtime/error.hpp"
#include "runtime/text/words.hpp"

namespace bugle::options {
namespace {

using enum Support;

using Kind = VariableEdit::Kind;

std::string variable_name(std::string_view name) {
  if (name.empty() || name.starts_with('-') ||
      name.find_first_of("= \t\r\n") != std::string_view::npos) {
    throw bad_input("expected a variable's name, with no spaces or = in it");
  }
  return std::string(name);
}

// As in Open MPI 5, what stands before the first program is for every program.
EnvironmentDraft& open_mpi_scope(const Call& call) {
  Draft& draft = call.draft;
  return draft.before_first_program ? draft.job_environment : draft.program.environment;
}

// "NAME", or "START*".
void pass_on(const Call& call) {
  const std::string name = variable_name(call.value());
  const bool any_ending = name.ends_with('*');
  const std::string_view start(name.data(), name.size() - 1);
  auto& edits = open_mpi_scope(call).edits;
  const auto before = edits.size();
  for (const auto& [variable, value] : call.draft.launcher_environment) {
    if (any_ending ? variable.starts_with(start) : variable == name) {
      edits.push_back({variable, value});
    }
  }
  if (edits.size() == before) {
    call.request().notes.push_back(fmt::format("-x {}: no such variable is set", name));
  }
}

void export_variable(const Call& call) {
  const std::string& word = call.value();
  const auto equals = word.find('=');
  if (equals == std::string::npos) return pass_on(call);
  open_mpi_scope(call).edits.push_back(
      {variable_name(word.substr(0, equals)), word.substr(equals + 1)});
}

// The name may end with its separator in brackets: "PATH[:]".
void extend(const Call& call, Kind kind) {
  const std::string& word = call.values.front();
  const auto bracket = word.ends_with(']') ? word.find('[') : std::string::npos;
  const auto separator =
      bracket == std::string::npos ? ":" : word.substr(bracket + 1, word.size() - bracket - 2);
  open_mpi_scope(call).edits.push_back(
      {variable_name(word.substr(0, bracket)), call.value(), kind, separator});
}

void set(const Call& call, EnvironmentDraft& scope) {
  scope.edits.push_back({variable_name(call.values.front()), call.value()});
}

void inherit_only(const Call& call, EnvironmentDraft& scope) {
  if (!scope.inheritance || scope.inheritance->all) scope.inheritance = {false};
  for (const auto& name : text::split(call.value(), ",")) {
    scope.inheritance->names.push_back(variable_name(name));
  }
}

constexpr auto options = std::to_array<Option>({
    {"-x --set-env", "NAME[=VALUE]", program,
     "set a variable, or pass on NAME or START*; before the first program, for all",
     export_variable},
    {"--prepend-env", "NAME[c] VALUE", program,
     "as -x, but put VALUE and the separator c in front of the variable",
     [](const Call& call) { extend(call, Kind::prepend); }},
    {"--append-env", "NAME[c] VALUE", program, "the same, behind the variable",
     [](const Call& call) { extend(call, Kind::append); }},
    {"-env", "NAME VALUE", program, "set a variable",
     [](const Call& call) { set(call, call.draft.program.environment); }},
    {"-genv", "NAME VALUE", job, "set a variable",
     [](const Call& call) { set(call, call.draft.job_environment); }},
    {"-envlist", "NAMES", program, "pass on only these variables",
     [](const Call& call) { inherit_only(call, call.draft.program.environment); }},
    {"-genvlist", "NAMES", job, "pass on only these variables",
     [](const Call& call) { inherit_only(call, call.draft.job_environment); }},
    {"-envnone", "", program, "pass on no variables",
     [](const Call& call) { call.draft.program.environment.inheritance = {false}; }},
    {"-genvnone", "", job, "pass on no variables",
     [](const Call& call) { call.draft.job_environment.inheritance = {false}; }},
    {"-envall", "", program, "pass on every variable, which is the default",
     [](const Call& call) { call.draft.program.environment.inheritance = {true}; }},
    {"-genvall --fwd-environment", "", job, "pass on every variable, which is the default",
     [](const Call& call) { call.draft.job_environment.inheritance = {true}; }},
    {"--prefix", "DIR", job, "put DIR/bin and DIR/lib first in PATH and LD_LIBRARY_PATH",
     [](const Call& call) { call.draft.library_prefix = call.value(); }},
    {"--noprefix --no-app-prefix", "", accepted, "only --prefix changes the ranks' paths"},
    {"--app-pmix-prefix", "", refused, "use --prepend-env LD_LIBRARY_PATH DIR/lib"},
    {"--unset-env", "", refused, "start the program through env -u NAME"},
});

}  // namespace

constexpr Group environment_options{"Environment", options};

}  // namespace bugle::options
