#pragma once

#include <csignal>
#include <cstdio>
#include <filesystem>
#include <list>
#include <string>
#include <string_view>
#include <vector>

#include "fabric/tables.hpp"

namespace bugle::fabric {

// Refuses, before any long work, outputs that cannot be written or that would replace an input or
// one another. Empty paths are passed over.
void check_outputs(const std::vector<std::string>& outputs, std::vector<std::string> inputs);

// Files that appear whole and together, or not at all. Each is written beside its place and then
// renamed; a device or a pipe is written directly. Signals that end the program wait meanwhile.
class Outputs {
 public:
  Outputs();
  Outputs(const Outputs&) = delete;
  ~Outputs();

  Sink add(const std::string& path);
  void commit();

 private:
  struct File {
    std::string name;
    std::filesystem::path place;
    std::string draft;  // empty where there is none, or none any more
    std::FILE* stream = nullptr;
    std::vector<char> buffer;
  };

  void hold_signals();

  std::list<File> files_;
  sigset_t signals_before_{};
};

void print(std::string_view text);

}  // namespace bugle::fabric
