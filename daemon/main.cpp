// bugled: started by another daemon, with the link to it on standard input and output.

#include <unistd.h>

#include <boost/endian/conversion.hpp>
#include <csignal>

#include "daemon/daemon.hpp"
#include "runtime/os/processes.hpp"

namespace bugle {
namespace {

// The link moves to private descriptors, so that nothing else can write to it or hold it open.
overlay::Link::Ends take_standard_streams() {
  overlay::Link::Ends ends{os::duplicate(STDIN_FILENO), os::duplicate(STDOUT_FILENO)};
  const auto null = os::open_null();
  ::dup2(null.get(), STDIN_FILENO);
  ::dup2(null.get(), STDOUT_FILENO);
  return ends;
}

class Bugled {
 public:
  Bugled(const os::Origin& origin, const plm::Preamble& preamble)
      : origin_(origin),
        identity_{boost::endian::load_little_u32(preamble.daemon.data()), 0, preamble.key},
        signals_(loop_, mask_of({SIGTERM, SIGINT, SIGHUP}),
                 [](os::Signal signal) {
                   throw runtime_failure("ended by {}", os::describe_signal(signal.number));
                 }),
        uplink_(loop_, take_standard_streams(), {identity_.key, identity_.self, 0}, std::nullopt,
                {[this](DaemonId starter) { identity_.starter = starter; },
                 [this](std::string_view frame) { on_frame(frame); },
                 [this](const std::string& fault) { on_closed(fault); }}) {}

  [[noreturn]] void run() {
    int status = EXIT_SUCCESS;
    try {
      loop_.run();
    } catch (const std::exception& error) {
      os::write_all(STDERR_FILENO, fmt::format("bugled: {}\n", error.what()));
      status = status::runtime_failure;
    }
    if (daemon_) daemon_->shut_down();
    ::_exit(status);
  }

 private:
  void on_frame(std::string_view frame) {
    if (daemon_) return daemon_->router().on_frame(frame);
    auto boot = std::get<wire::Boot>(overlay::Router::message_of(frame));
    daemon_.emplace(loop_, origin_, identity_, std::move(boot), nullptr).start(&uplink_);
  }

  // The end of the link is how a daemon is dismissed, whether its starter chose that or died.
  void on_closed(const std::string& fault) {
    if (!fault.empty()) throw runtime_failure("{}", fault);
    loop_.stop();
  }

  const os::Origin& origin_;
  Daemon::Identity identity_;
  os::Loop loop_;
  os::Signals signals_;
  overlay::Link uplink_;
  std::optional<Daemon> daemon_;
};

}  // namespace
}  // namespace bugle

int main(int argc, char** /*argv*/) try {
  using namespace bugle;
  const auto origin = os::begin_process();
  plm::Preamble preamble{};
  if (argc > 1 || ::isatty(STDIN_FILENO) == 1 ||
      !os::read_exactly(STDIN_FILENO, {reinterpret_cast<char*>(&preamble), sizeof preamble})) {
    fmt::print(stderr,
               "bugled {}: bugle starts this daemon itself, and talks to it on standard input\n",
               BUGLE_VERSION);
    return status::bad_input;
  }
  Bugled(origin, preamble).run();
} catch (const std::exception& error) {
  std::fprintf(stderr, "bugled: %s\n", error.what());
  return bugle::status::runtime_failure;
}
