#pragma once

#include <list>
#include <map>
#include <string>
#include <vector>

#include "daemon/ranks/program.hpp"
#include "runtime/job/survey.hpp"
#include "runtime/mca/settings.hpp"
#include "runtime/os/loop.hpp"
#include "runtime/os/this_process.hpp"

namespace bugle::survey {

// Finds out which MPI library each program would load on this host, and what its files say. It
// asks the dynamic loader, in the background, which runs none of the program's code.
class Surveyor {
 public:
  Surveyor(os::Loop& loop, const Programs& programs, const mca::Settings& settings,
           const os::Origin& origin, os::Task on_done);

  const Survey& survey() const { return survey_; }

 private:
  struct Inquiry {
    ranks::Program program;
    std::vector<std::size_t> apps;
    os::Watch pipe;
    std::string answer;
  };

  void ask_next();
  void read(Inquiry& inquiry);

  os::Loop& loop_;
  Heritage heritage_;
  os::Task on_done_;
  Survey survey_;
  std::list<Inquiry> inquiries_;
};

}  // namespace bugle::survey
