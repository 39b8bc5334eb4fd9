#include "launcher/options/variables.hpp"

#include <algorithm>
#include "runtime/mca/names.hpp"

namespace bugle::options {
namespace {

using Kind = VariableEdit::Kind;

void apply(const VariableEdit& edit, const Environment& launcher, Environment& variables) {
  const std::string old = value_of(variables.contains(edit.name) ? variables : launcher, edit.name);
  if (edit.kind == Kind::set || old.empty()) {
    variables[edit.name] = edit.value;
  } else if (edit.kind == Kind::prepend) {
    variables[edit.name] = edit.value + edit.separator + old;
  } else {
    variables[edit.name] = old + edit.separator + edit.value;
  }
}

// A parameter that was typed overrides the user's variable; one from a file yields to it.
void add_foreign(const mca::Settings& foreign, const Draft& draft, AppRequest& app) {
  for (const auto& [name, setting] : foreign) {
    const std::string variable = "OMPI_MCA_" + name;
    const bool typed = std::ranges::any_of(
        draft.parameters,
        [&source = setting.source](auto& given) { return given.setting.source == source; });
    const bool inherited = app.inherit_environment ? draft.launcher_environment.contains(variable)
                                                   : app.variables.contains(variable);
    if (typed || !inherited) app.variables[variable] = setting.value;
  }
}

}  // namespace

void settle_variables(ProgramDraft& program, const Draft& draft, const mca::Settings& foreign) {
  const Environment& launcher = draft.launcher_environment;
  AppRequest& app = program.request;
  const Inheritance inheritance = program.environment.inheritance.value_or(
      draft.job_environment.inheritance.value_or(Inheritance{}));
  app.inherit_environment = inheritance.all;
  for (const auto& name : inheritance.names) {
    if (const auto found = launcher.find(name); found != launcher.end())
      app.variables.insert(*found);
  }
  add_foreign(foreign, draft, app);
  for (const auto& [name, setting] : draft.request.settings) {
    if (mca::is_for_ranks(name)) app.variables["BUGLE_MCA_" + name] = setting.value;
  }
  for (const auto& edit : draft.job_environment.edits) apply(edit, launcher, app.variables);
  for (const auto& edit : program.environment.edits) apply(edit, launcher, app.variables);
  if (const std::string& prefix = draft.library_prefix; !prefix.empty()) {
    apply({"PATH", prefix + "/bin", Kind::prepend, ":"}, launcher, app.variables);
    apply({"LD_LIBRARY_PATH", prefix + "/lib", Kind::prepend, ":"}, launcher, app.variables);
  }
}

}  // namespace bugle::options
