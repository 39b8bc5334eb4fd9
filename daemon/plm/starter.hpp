#pragma once

#include <string>
#include <vector>

#include "runtime/job/environment.hpp"
#include "runtime/job/host.hpp"
#include "runtime/mca/framework.hpp"

namespace bugle::plm {

// Knows how to run a program on another host.
class Starter {
 public:
  virtual ~Starter() = default;

  // The local command, with its full path, whose standard streams become those of `program`.
  virtual std::vector<std::string> command_for(const Host& host,
                                               const std::string& program) const = 0;
};

struct Context {
  const Environment* environment = nullptr;  // null: this process's
};

inline const mca::Framework<Starter, Context> framework{"plm", "Starts daemons on other hosts."};

// One word for any login shell, sh or csh.
std::string quote_for_shell(const std::string& word);

}  // namespace bugle::plm
