// bugle-dvm: starts, lists and stops standing daemons.

#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>

#include "launcher/dvm/connection.hpp"
#include "launcher/dvm/stand.hpp"
#include "launcher/options/request.hpp"
#include "runtime/os/processes.hpp"
#include "runtime/os/shortage.hpp"
#include "runtime/text/words.hpp"

namespace bugle::dvm {
namespace {

using Words = std::vector<std::string>;

constexpr std::string_view usage =
    R"(Usage: bugle-dvm start FILE [-H HOSTS] [--hostfile FILE] [--mca NAME VALUE]...
       bugle-dvm status FILE
       bugle-dvm stop FILE

start    starts a daemon on each host, writes how to reach them to FILE, and returns
status   lists the hosts and the jobs
stop     ends the jobs and the daemons, and removes FILE

Run jobs on them with bugle --dvm FILE, or with BUGLE_DVM=FILE in the environment.
)";

void print(std::string_view text) {
  if (!os::write_all(STDOUT_FILENO, text)) throw os::system_failure("write the answer");
}

options::Request read_host_options(Words words, const os::Origin& origin) {
  const Words stand_in{"bugled"};
  words.insert(words.begin(), options::dvm_program);
  words.insert(words.end(), {"--", stand_in.front()});
  auto request = options::parse(words, origin.environment, origin.prefix);
  if (!request.answer.empty()) throw bad_input("see bugle-dvm --help");
  const auto& app = request.apps.front();
  if (request.apps.size() > 1 || app.argv != stand_in || app.ranks || request.dry_run) {
    throw bad_input("start takes hosts and parameters only; run programs with bugle --dvm");
  }
  return request;
}

// Whoever reads this command's output must not wait for the daemons too.
void let_go_of_standard_streams() {
  const auto null = os::open_null();
  for (const int fd : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) ::dup2(null.get(), fd);
}

// Slurm loses sight of the head unless it uses cgroups, so the head watches the batch script.
os::Descriptor end_of_batch_job(const Environment& environment) {
  const auto script = text::parse_count(value_of(environment, "SLURM_TASK_PID"));
  if (!script || environment.contains("SLURM_STEP_ID")) return {};
  auto ancestor = os::read_process(::getpid());
  while (ancestor && ancestor->pid != static_cast<pid_t>(*script))
    ancestor = os::read_process(ancestor->parent);
  if (!ancestor) return {};
  return os::Descriptor(static_cast<int>(::syscall(SYS_pidfd_open, ancestor->pid, 0)));
}

int start(const std::string& path, const Words& words, const os::Origin& origin) {
  const auto request = read_host_options(words, origin);
  const auto allocation = ras::allocate({request.apps.front().hosts}, request.settings,
                                        origin.environment, ras::Resolve::yes);
  for (const auto& note : request.notes) fmt::print(stderr, "bugle-dvm: {}\n", note);
  ::close_range(STDERR_FILENO + 1, ~0U, 0);
  const ContactFile file(path);
  auto end = end_of_batch_job(origin.environment);
  auto verdict = os::make_pipe();
  const pid_t pid = ::fork();
  if (pid < 0) {
    file.remove();
    throw os::system_failure("start the daemons");
  }
  if (pid == 0) {
    verdict.reader.close();
    let_go_of_standard_streams();
    Stand(origin, file, std::move(verdict.writer), std::move(end))
        .run(allocation, request.settings);
  }
  verdict.writer.close();
  const auto answer = os::read_some(verdict.reader.get()).value_or("");
  if (answer.empty()) throw runtime_failure("the head of the daemons was killed");
  const int status = static_cast<unsigned char>(answer.front());
  if (answer.size() > 1) throw Error(status, std::string(answer.substr(1)));
  return status;
}

// The link ends when the daemons have, and they leave nothing behind by then.
int ask(const std::string& path, const wire::Message& request) {
  os::Loop loop;
  bool is_stopping = false;
  std::optional<Connection> daemons;
  daemons.emplace(loop, path, [&](DaemonId source, const wire::Message& message) {
    if (std::holds_alternative<wire::Welcome>(message)) {
      is_stopping = std::holds_alternative<wire::Stop>(request);
      daemons->send(launcher::to_head, request);
    } else if (source == launcher::to_head) {
      print(std::get<wire::Note>(message).text);
      loop.stop();
    }
  });
  try {
    loop.run();
  } catch (const Error&) {
    if (!is_stopping) throw;
  }
  return EXIT_SUCCESS;
}

int run(const Words& words, const os::Origin& origin) {
  const auto command = words.empty() ? "" : words.front();
  const bool wants_help = std::ranges::count(words, "--help") + std::ranges::count(words, "-h") > 0;
  if (wants_help || command == "--version") {
    print(wants_help ? usage : "bugle-dvm " BUGLE_VERSION "\n");
    return EXIT_SUCCESS;
  }
  if (words.size() >= 2 && !words[1].starts_with('-')) {
    if (command == "start") return start(words[1], {words.begin() + 2, words.end()}, origin);
    if (command == "status" && words.size() == 2) return ask(words[1], wire::StatusWanted{});
    if (command == "stop" && words.size() == 2) return ask(words[1], wire::Stop{});
  }
  throw bad_input("say start FILE [host options], status FILE or stop FILE; see bugle-dvm --help");
}

}  // namespace
}  // namespace bugle::dvm

int main(int argc, char** argv) try {
  return bugle::dvm::run({argv + 1, argv + argc}, bugle::os::begin_process());
} catch (const std::exception& exception) {
  const auto error = bugle::os::as_error(exception);
  std::fprintf(stderr, "bugle-dvm: %s\n", error.what());
  return error.status();
}
