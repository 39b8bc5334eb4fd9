#include <fcntl.h>
#include <unistd.h>

#include <filesystem>

#include "daemon/plm/starter.hpp"
#include "runtime/mca/parameter.hpp"
#include "runtime/os/descriptor.hpp"
#include "runtime/os/spawn.hpp"
#include "runtime/text/words.hpp"

namespace bugle::plm {
namespace {

const mca::Parameter<std::string> agent{
    "plm_ssh_agent", "ssh",
    "The command that logs in to a host, with any arguments. Of 'a : b', the first one found."};
const mca::Parameter<std::string> agent_arguments{"plm_ssh_args", "",
                                                  "More arguments for the agent."};

class Ssh : public Starter {
 public:
  explicit Ssh(AgentCommand login) : login_(std::move(login)) {}

  bool starts_all_at_once() const override { return false; }

  AgentCommand command_for(std::span<const Host> hosts, const std::string& bugled,
                           const std::filesystem::path& /*folder*/) const override {
    const auto& host = hosts.front();
    auto command = login_;
    command.words.push_back(host.user.empty() ? host.name : host.user + '@' + host.name);
    command.words.push_back("exec " + quote_for_shell(bugled));
    return command;
  }

 private:
  AgentCommand login_;
};

// ssh keeps the first value that it is given for an option, so these follow the user's.
void add_openssh_options(std::vector<std::string>& words, const Environment& environment) {
  words.insert(words.end(), {"-x", "-T", "-oRemoteCommand=none", "-oClearAllForwardings=yes"});
  const os::Descriptor terminal(::open("/dev/tty", O_RDWR | O_CLOEXEC));
  if (!terminal && !environment.contains("SSH_ASKPASS")) words.emplace_back("-oBatchMode=yes");
}

mca::Offer<Starter> offer(const mca::Settings& settings, const Context& context) {
  auto environment = context.variables();
  environment.erase("SSH_CONNECTION");  // a daemon takes it for that of its own link
  auto choices = text::split(agent(settings), " \t");
  for (auto first = choices.begin(); first != choices.end();) {
    const auto last = std::find(first, choices.end(), ":");
    std::vector<std::string> words(first, last);
    first = last == choices.end() ? last : last + 1;
    if (words.empty()) continue;
    words.front() = os::find_program(words.front(), value_of(environment, "PATH"), "");
    if (words.front().empty()) continue;
    for (auto& word : text::split(agent_arguments(settings), " \t")) words.push_back(word);
    if (std::filesystem::path(words.front()).filename() == "ssh") {
      add_openssh_options(words, environment);
    }
    return std::make_unique<Ssh>(AgentCommand{std::move(words), environment, true});
  }
  return mca::Unavailable{fmt::format("the agent '{}' is not found; install it, or set {}",
                                      agent(settings), agent.name())};
}

const mca::Component component{framework, "ssh", 10, "Logs in with ssh, or an agent like it.",
                               &offer};

}  // namespace
}  // namespace bugle::plm
