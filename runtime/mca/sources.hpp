#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "runtime/job/environment.hpp"
#include "runtime/mca/settings.hpp"

namespace bugle::mca {

struct Assignment {
  std::string name;
  Setting setting;
};

// From the highest precedence to the lowest. Within one source the last assignment wins.
struct Sources {
  std::vector<Assignment> command_line;
  Environment environment;          // BUGLE_MCA_NAME; its HOME locates ~/.bugle/mca-params.conf
  std::vector<Assignment> implied;  // by other launchers' variables
  std::vector<std::string> tune_files;
  std::filesystem::path prefix;  // holds etc/bugle-mca-params.conf

  // Sees every assignment first, whatever its source, and returns those that stand for it.
  std::function<std::vector<Assignment>(const Assignment&)> translate;
};

struct Loaded {
  Settings own;      // Bugle's parameters, each checked
  Settings foreign;  // names outside Bugle's frameworks, which belong to the MPI library
};

// A misspelt name or a bad value is an Error that gives its source and the nearest name.
Loaded load(const Sources& sources);

// The assignments of a parameter file, Bugle's or Open MPI's, in order.
std::vector<Assignment> read_parameter_file(const std::string& path);

}  // namespace bugle::mca
