#pragma once

#include <functional>
#include <list>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "daemon/ranks/program.hpp"
#include "runtime/job/survey.hpp"
#include "runtime/os/capture.hpp"

namespace bugle::survey {

// What the dynamic loader has said of programs before. An ensemble runs the same one many times.
using LoaderAnswers = std::map<std::string, std::string>;

// Finds out which MPI library each program would load on this host, and what its files say. It
// asks the dynamic loader, in the background, which runs none of the program's code.
class Surveyor {
 public:
  using Done = std::function<void(std::vector<LibraryFiles>)>;

  // `done` runs from the loop.
  Surveyor(os::Loop& loop, const Programs& programs, const Environment& login,
           const Heritage& heritage, LoaderAnswers& answers, Done done);

 private:
  struct Inquiry {
    ranks::Program program;
    std::vector<std::size_t> apps;
  };

  void ask_next();
  void ask_loader(const ranks::Program& program, const std::string& library_path,
                  const std::string& question);
  void conclude(const std::string& answer);

  os::Loop& loop_;
  Heritage heritage_;
  LoaderAnswers& answers_;
  Done done_;
  std::vector<LibraryFiles> libraries_;
  std::list<Inquiry> inquiries_;
  std::optional<os::Capture> loader_;
  os::Timer finish_;
};

}  // namespace bugle::survey
