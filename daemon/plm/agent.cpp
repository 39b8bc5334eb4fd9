#include "daemon/plm/agent.hpp"

#include <fmt/format.h>
#include <sys/wait.h>
#include <unistd.h>

#include <boost/endian/conversion.hpp>
#include <csignal>
#include <filesystem>

#include "runtime/os/processes.hpp"
#include "runtime/os/spawn.hpp"
#include "runtime/text/words.hpp"

namespace bugle::plm {
namespace {

constexpr std::size_t max_banner_bytes = 1 << 20;
constexpr std::size_t kept_bytes = 2000;
constexpr std::size_t quoted_lines = 3;

// The agent shares our process group, so that it can ask for a password on the terminal. What the
// terminal sends to that group is meant for the ranks, and must not cut the link to them.
os::Command command_for(const std::vector<std::string>& words, const os::Origin& origin) {
  os::Command command{words.front(), words, os::as_block(origin.environment)};
  command.heritage = origin.heritage;
  command.heritage.ignored_signals |=
      mask_of({SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGTSTP, SIGUSR1, SIGUSR2});
  command.process_group = ::getpgrp();
  return command;
}

}  // namespace

Agent::Agent(os::Loop& loop, const os::Origin& origin, const Plan& plan, Events events)
    : events_(std::move(events)),
      name_(std::filesystem::path(plan.command.front()).filename()),
      deadline_(loop) {
  auto input = os::make_pipe();
  auto output = os::make_pipe();
  auto errors = os::make_pipe();
  Preamble preamble{plan.key, {}};
  boost::endian::store_little_u32(preamble.daemon.data(), plan.daemon);
  os::write_all(input.writer.get(), {reinterpret_cast<const char*>(&preamble), sizeof preamble});

  const auto spawned =
      os::spawn(command_for(plan.command, origin), {{input.reader.get(), STDIN_FILENO},
                                                    {output.writer.get(), STDOUT_FILENO},
                                                    {errors.writer.get(), STDERR_FILENO}});
  if (spawned.error != 0) {
    throw runtime_failure("cannot run {}: {}", plan.command.front(), os::explain(spawned.error));
  }
  pid_ = spawned.pid;
  complaints_ = os::Watch(loop, std::move(errors.reader));
  complaints_.when_readable([this] { read_complaints(); });
  link_.emplace(loop, overlay::Link::Ends{std::move(output.reader), std::move(input.writer)},
                wire::SecureStream(plan.key, plan.self, max_banner_bytes), plan.daemon,
                overlay::Link::Events{[this](DaemonId) { events_.ready(*link_); }, events_.frame,
                                      [this](const std::string& fault) { on_link_closed(fault); }});
  deadline_.start(plan.timeout, [this, timeout = plan.timeout] {
    report(
        fmt::format("its daemon did not report within {} s (plm_launch_timeout)", timeout.count()));
  });
}

void Agent::read_complaints() {
  if (!complaints_) return;
  const auto bytes = os::read_some(complaints_.fd());
  if (bytes && bytes->empty()) return complaints_.close();
  last_words_ += bytes.value_or("");
  if (last_words_.size() > kept_bytes) last_words_.erase(0, last_words_.size() - kept_bytes);
  complaints_.when_readable([this] { read_complaints(); });
}

// The agent's exit, which says why, is usually just behind.
void Agent::on_link_closed(const std::string& fault) {
  link_closed_ = true;
  if (!fault.empty()) return report(fault);
  if (wait_status_) return report(describe_exit());
  deadline_.start(std::chrono::milliseconds(500), [this] { report("its daemon ended"); });
}

void Agent::on_exit(int wait_status) {
  pid_ = 0;
  wait_status_ = wait_status;
  if (link_closed_ || wait_status != 0) report(describe_exit());
}

std::string Agent::describe_exit() const {
  const auto* const stage = link_->ready() ? "its daemon ended" : "cannot start a daemon";
  if (WIFSIGNALED(*wait_status_)) {
    return fmt::format("{}: {} was killed by {}", stage, name_,
                       os::describe_signal(WTERMSIG(*wait_status_)));
  }
  return fmt::format("{}: {} exited with status {}", stage, name_, WEXITSTATUS(*wait_status_));
}

void Agent::report(const std::string& what) {
  deadline_.cancel();
  const auto lost = std::exchange(events_.lost, nullptr);
  if (!lost) return;
  read_complaints();
  auto lines = text::split(last_words_, "\r\n");
  if (lines.size() > quoted_lines) lines.erase(lines.begin(), lines.end() - quoted_lines);
  auto reason =
      lines.empty() ? what : fmt::format("{}, saying \"{}\"", what, fmt::join(lines, " / "));
  if (!link_->ready() && last_words_.find("/bin/bugled") != std::string::npos) {
    reason += "; install Bugle there at the same path, or set plm_prefix to where it is";
  }
  lost(reason);
}

void Agent::dismiss() {
  events_.lost = nullptr;
  deadline_.cancel();
  link_->close();
  if (link_->ready() || pid_ == 0) return;
  for (const auto& helper : os::descendants(pid_)) ::kill(helper.pid, SIGKILL);
  ::kill(pid_, SIGKILL);
}

}  // namespace bugle::plm
