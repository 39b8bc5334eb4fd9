#include "launcher/streams/input.hpp"

#include <poll.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <thread>

#include "runtime/os/signals.hpp"

namespace bugle::streams {
namespace {

constexpr std::uint64_t chunk_bytes = 256 << 10;
constexpr std::uint64_t window_bytes = 8 * chunk_bytes;

bool is_in_foreground() { return ::tcgetpgrp(STDIN_FILENO) == ::getpgrp(); }

bool is_null_device() {
  struct stat input {};
  return ::fstat(STDIN_FILENO, &input) == 0 && S_ISCHR(input.st_mode) &&
         input.st_rdev == makedev(1, 3);
}

// Empty at the end.
std::string read_input() {
  while (true) {
    errno = 0;
    const auto bytes = os::read_some(STDIN_FILENO);
    if (!bytes) {
      pollfd input{STDIN_FILENO, POLLIN, 0};
      ::poll(&input, 1, -1);
    } else if (errno == EIO && ::tcgetpgrp(STDIN_FILENO) > 0) {
      // In the background. Nothing tells a running process that it was brought to the front.
      std::this_thread::sleep_for(std::chrono::milliseconds(200));
    } else {
      return std::string(*bytes);
    }
  }
}

}  // namespace

InputMode choose_input_mode(const options::Request& request, std::uint32_t job_size,
                            bool rank_is_here) {
  if (request.input_to == options::InputTo::none || is_null_device()) return InputMode::none;
  if (request.input_to == options::InputTo::all && job_size > 1) return InputMode::relayed_to_all;
  if (::isatty(STDIN_FILENO) == 0) return rank_is_here ? InputMode::inherited : InputMode::relayed;
  // In the background, a rank that read the terminal would stop the job.
  if (!rank_is_here || !is_in_foreground()) return InputMode::relayed_from_terminal;
  const auto& output = request.output;
  const bool output_is_plain = output.line_prefix.empty() && output.stdout_file.empty() &&
                               output.stderr_file.empty() && !output.merge_stderr;
  return job_size == 1 && output_is_plain && ::isatty(STDOUT_FILENO) == 1
             ? InputMode::terminal
             : InputMode::terminal_input;
}

std::vector<DaemonId> relay_targets(const Job& job) {
  if (is_relayed_to_one(job.input)) return {job.hosts[expand(job.map)[job.input_rank]].daemon};
  if (job.input != InputMode::relayed_to_all) return {};
  std::vector<DaemonId> daemons(job.hosts.size());
  std::ranges::transform(job.hosts, daemons.begin(), &JobHost::daemon);
  return daemons;
}

TerminalSettings::TerminalSettings() { ::tcgetattr(STDIN_FILENO, &settings_); }

// With output to a pipe, the settings may be a pager's.
void TerminalSettings::restore() const {
  if (is_in_foreground() && ::isatty(STDOUT_FILENO) == 1)
    ::tcsetattr(STDIN_FILENO, TCSANOW, &settings_);
}

InputRelay::InputRelay(os::Loop& loop, const std::vector<DaemonId>& targets, Send send)
    : loop_(loop), send_(std::move(send)) {
  for (const auto daemon : targets) in_flight_[daemon] = 0;
  allow_reads();
  std::thread([this] { read_forever(); }).detach();
}

void InputRelay::read_forever() {
  os::divert_signals(mask_of({SIGTTIN}));  // a read in the background then fails, and stops nobody
  for (std::array<char, 1> permit{}; os::read_exactly(permits_.reader.get(), permit);) {
    auto bytes = read_input();
    const bool ended = bytes.empty();
    loop_.post([this, bytes = std::move(bytes)] { on_read(bytes); });
    if (ended) return;
  }
}

void InputRelay::on_read(const std::string& bytes) {
  --reads_allowed_;
  for (auto& [daemon, sent] : in_flight_) sent += bytes.size();
  allow_reads();
  for (const auto& [daemon, sent] : in_flight_) send_(daemon, bytes);
}

void InputRelay::on_taken(DaemonId daemon, const wire::InputTaken& taken) {
  const auto target = in_flight_.find(daemon);
  if (target == in_flight_.end()) return;
  target->second -= taken.bytes;
  if (!taken.wants_more) in_flight_.erase(target);
  allow_reads();
}

void InputRelay::allow_reads() {
  if (in_flight_.empty()) return;
  std::uint64_t most = 0;
  for (const auto& [daemon, sent] : in_flight_) most = std::max(most, sent);
  for (; most + reads_allowed_ * chunk_bytes < window_bytes; ++reads_allowed_) {
    os::write_all(permits_.writer.get(), "+");
  }
}

}  // namespace bugle::streams
