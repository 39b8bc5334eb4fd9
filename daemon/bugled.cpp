#include "daemon/bugled.hpp"

#include <unistd.h>

#include <csignal>

#include "daemon/uplink.hpp"
#include "runtime/os/processes.hpp"

namespace bugle {
namespace {

constexpr SignalMask ending_signals = mask_of({SIGTERM, SIGINT, SIGHUP});

// A scheduler that sends these to a whole job means them for the ranks, which get their own.
constexpr SignalMask ranks_signals = mask_of({SIGUSR1, SIGUSR2, SIGQUIT});

class Bugled {
 public:
  Bugled(const os::Origin& origin, const plm::Preamble& preamble, ranks::Tasks tasks)
      : origin_(origin),
        setup_{preamble.daemon, root_daemon, preamble.key, std::move(tasks)},
        signals_(loop_, ending_signals | ranks_signals,
                 [this](os::Signal signal) { on_signal(signal.number); }),
        uplink_(loop_, preamble.key, preamble.daemon,
                {[this](DaemonId starter) { setup_.starter = starter; },
                 [this](std::string_view frame) { on_frame(frame); },
                 [this](const std::string& fault) { on_closed(fault); }}) {}

  [[noreturn]] void run(const std::optional<wire::Summons>& summons) {
    int status = EXIT_SUCCESS;
    try {
      summons ? uplink_.call(summons->starter) : uplink_.use_standard_streams();
      loop_.run();
    } catch (const std::exception& error) {
      status = status::runtime_failure;
      if (daemon_) {
        daemon_->give_up(error.what());
      } else {
        os::write_all(STDERR_FILENO, fmt::format("bugled: {}\n", error.what()));
      }
    }
    if (daemon_) daemon_->shut_down();
    ::_exit(status);
  }

 private:
  void on_frame(std::string_view frame) {
    if (daemon_) return daemon_->router().on_frame(frame);
    auto boot = std::get<wire::Boot>(overlay::Router::message_of(frame));
    daemon_.emplace(loop_, origin_, std::move(setup_), std::move(boot), nullptr)
        .start(&uplink_.link());
  }

  void on_signal(int number) {
    if ((mask_of({number}) & ending_signals) == 0) return;
    if (!daemon_) throw runtime_failure("ended by {}", os::describe_signal(number));
    daemon_->on_signal(number);
  }

  // The end of the link is how a daemon is dismissed, whether its starter chose that or died.
  void on_closed(const std::string& fault) {
    if (!fault.empty()) throw runtime_failure("{}", fault);
    loop_.stop();
  }

  const os::Origin& origin_;
  Daemon::Setup setup_;
  os::Loop loop_;
  os::Signals signals_;
  Uplink uplink_;
  std::optional<Daemon> daemon_;
};

}  // namespace

void run_bugled(const os::Origin& origin, const plm::Preamble& preamble, ranks::Tasks tasks) {
  Bugled(origin, preamble, std::move(tasks)).run(preamble.summons);
}

}  // namespace bugle
