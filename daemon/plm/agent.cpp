#include "daemon/plm/agent.hpp"

#include <fmt/format.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "runtime/os/processes.hpp"
#include "runtime/os/spawn.hpp"
#include "runtime/text/words.hpp"

namespace bugle::plm {
namespace {

constexpr std::size_t max_line_bytes = 500;
constexpr std::size_t quoted_lines = 3;

// What the terminal sends to our process group is meant for the ranks, and must not cut the way to
// them. An agent that may ask for a password has to be in that group, and so ignores it.
os::Command process_for(const AgentCommand& agent, const Heritage& heritage) {
  os::Command command{agent.words.front(), agent.words, os::as_block(agent.environment), "",
                      heritage};
  if (agent.may_prompt) {
    command.heritage.ignored_signals |=
        mask_of({SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGTSTP, SIGUSR1, SIGUSR2});
    command.process_group = ::getpgrp();
  }
  command.dies_with_parent = agent.may_prompt;
  return command;
}

}  // namespace

Agent::Agent(os::Loop& loop, const os::Origin& origin, const AgentCommand& command, OnLine on_line)
    : name_(std::filesystem::path(command.words.front()).filename()),
      ignores_signals_(command.may_prompt),
      on_line_(std::move(on_line)) {
  auto input = os::make_pipe();
  auto output = os::make_pipe();
  auto errors = os::make_pipe();
  const auto spawned =
      os::spawn(process_for(command, origin.heritage), {{input.reader.get(), STDIN_FILENO},
                                                        {output.writer.get(), STDOUT_FILENO},
                                                        {errors.writer.get(), STDERR_FILENO}});
  if (spawned.error != 0) {
    throw runtime_failure("cannot run {}: {}", command.words.front(), os::explain(spawned.error));
  }
  pid_ = spawned.pid;
  streams_ = {std::move(output.reader), std::move(input.writer)};
  complaints_ = os::Watch(loop, std::move(errors.reader));
  listen();
}

void Agent::listen() {
  if (!complaints_) return;
  complaints_.when_readable([this] {
    read_complaints();
    listen();
  });
}

void Agent::read_complaints() {
  const auto bytes = complaints_ ? os::read_some(complaints_.fd()) : std::nullopt;
  if (!bytes) return;
  if (bytes->empty()) complaints_.close();
  const auto text = std::exchange(unfinished_line_, {}).append(*bytes);
  const auto end = bytes->empty() ? text.size() : text.rfind('\n') + 1;
  unfinished_line_ = text.substr(end, max_line_bytes);
  for (const auto& line : text::split(std::string_view(text).substr(0, end), "\r\n")) {
    if (on_line_(line)) continue;
    if (last_lines_.size() == quoted_lines) last_lines_.erase(last_lines_.begin());
    last_lines_.push_back(line.substr(0, max_line_bytes));
  }
}

void Agent::on_exit(int wait_status) {
  pid_ = 0;
  wait_status_ = wait_status;
}

std::string Agent::explain(const std::string& what) {
  read_complaints();
  auto text = what;
  if (wait_status_ && WIFSIGNALED(*wait_status_)) {
    text +=
        fmt::format(": {} was killed by {}", name_, os::describe_signal(WTERMSIG(*wait_status_)));
  } else if (wait_status_) {
    text += fmt::format(": {} exited with status {}", name_, WEXITSTATUS(*wait_status_));
  }
  auto lines = last_lines_;
  if (!unfinished_line_.empty()) lines.push_back(unfinished_line_);
  if (lines.empty()) return text;
  text += fmt::format("{} \"{}\"", wait_status_ ? ", saying" : "; " + name_ + " said",
                      fmt::join(lines, " / "));
  if (text.find("/bin/bugled") != std::string::npos) {
    text += "; install Bugle there at the same path, or set plm_prefix to where it is";
  }
  return text;
}

void Agent::interrupt() const {
  if (pid_ == 0) return;
  if (ignores_signals_) {
    for (const auto& helper : os::descendants({pid_})) ::kill(helper.pid, SIGKILL);
  }
  ::kill(pid_, ignores_signals_ ? SIGKILL : SIGTERM);
}

void Agent::hang_up() const {
  if (pid_ != 0) ::kill(pid_, SIGKILL);
}

void Agent::await_exit(std::chrono::steady_clock::time_point deadline) {
  while (pid_ != 0 && ::waitpid(pid_, nullptr, WNOHANG) == 0) {
    const auto left =
        std::chrono::ceil<std::chrono::milliseconds>(deadline - std::chrono::steady_clock::now());
    if (left.count() <= 0) {
      ::kill(pid_, SIGKILL);
      break;
    }
    os::wait_for_a_death(left);
  }
  pid_ = 0;
  read_complaints();
}

}  // namespace bugle::plm
