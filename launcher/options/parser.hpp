#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "launcher/options/option.hpp"

namespace bugle::options {

constexpr auto command_line = "command line";

// Of what belongs to a job but was given to standing daemons, or the other way round.
std::string misplaced_note(std::string_view name, const Draft& draft);

// Applies the table's options to a draft, and collects its programs.
class Parser {
 public:
  explicit Parser(Draft& draft) : draft_(draft) {}

  // Then the app file, if the words name one.
  void read_command_line(std::span<const std::string> words);

  // An option that a variable or a parameter stands for. It yields to one that was typed.
  void imply(const mca::Assignment& implied);

 private:
  using Words = std::span<const std::string>;

  struct Use {
    std::size_t program;
    std::string value;
  };

  void read_app_file();
  void read_programs(Words words, const ProgramDraft& defaults);
  bool read_options(Words& words);
  const Option& read_option(Words& words);
  void apply(const Option& option, std::string_view name, std::vector<std::string> values);
  void record_job_wide(const Option& option, const std::vector<std::string>& values);

  Draft& draft_;
  std::string source_ = command_line;
  // By option and, where it has two values, by the first: the name that it sets.
  std::map<std::pair<const Option*, std::string>, Use> job_wide_;
};

}  // namespace bugle::options
