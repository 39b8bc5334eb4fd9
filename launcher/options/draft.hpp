#pragma once

#include <optional>
#include <string>
#include <vector>

#include "launcher/options/request.hpp"
#include "runtime/mca/sources.hpp"

namespace bugle::options {

// One change to the ranks' environment.
struct VariableEdit {
  enum class Kind : std::uint8_t { set, prepend, append };

  std::string name;
  std::string value;
  Kind kind = Kind::set;
  std::string separator;
};

// Which of the launcher's variables the ranks get.
struct Inheritance {
  bool all = true;
  std::vector<std::string> names;
};

struct EnvironmentDraft {
  std::optional<Inheritance> inheritance;
  std::vector<VariableEdit> edits;
};

struct ProgramDraft {
  AppRequest request;
  EnvironmentDraft environment;
};

// The marks that Open MPI's options ask for in front of each line.
struct LineMarks {
  std::string time;
  std::string rank;
  std::string after;
};

// A request while its options are being read.
struct Draft {
  const Environment& launcher_environment;
  bool called_as_hydra = false;
  bool starts_daemons = false;  // as bugle-dvm, and no job

  Request request;
  std::vector<ProgramDraft> programs;  // those that are complete
  ProgramDraft program;                // the one being read
  bool before_first_program = true;    // on the command line

  ras::HostSources job_hosts;
  EnvironmentDraft job_environment;
  std::vector<mca::Assignment> parameters;
  std::vector<std::string> tune_files;
  std::string library_prefix;
  std::string app_file;
  LineMarks marks;
};

}  // namespace bugle::options
