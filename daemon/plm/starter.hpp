#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "runtime/job/environment.hpp"
#include "runtime/job/host.hpp"
#include "runtime/mca/framework.hpp"

namespace bugle::plm {

// A local command, with its full path, that runs bugled elsewhere and passes on its standard input.
struct AgentCommand {
  std::vector<std::string> words;
  Environment environment;
  bool may_prompt = false;  // for a password; any other agent is left to end with its daemons
};

// Knows how to run bugled on other hosts.
class Starter {
 public:
  virtual ~Starter() = default;

  // Whether one command starts all the daemons, which then call in over TCP. Otherwise each has a
  // command of its own, whose standard streams are the link to it.
  virtual bool starts_all_at_once() const = 0;

  // `folder` is private, for any file that the command needs.
  virtual AgentCommand command_for(std::span<const Host> hosts, const std::string& bugled,
                                   const std::filesystem::path& folder) const = 0;

  // Whether a line of the command's standard error explains to the user why a job ended.
  virtual bool is_news(std::string_view /*line*/) const { return false; }
};

struct Context {
  const Environment* environment = nullptr;  // null: this process's

  Environment variables() const;
};

inline const mca::Framework<Starter, Context> framework{"plm", "Starts daemons on other hosts."};

// One word for any login shell, sh or csh.
std::string quote_for_shell(const std::string& word);

}  // namespace bugle::plm
