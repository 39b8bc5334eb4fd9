#include "daemon/bugled.hpp"

#include <unistd.h>

#include <csignal>

#include "daemon/uplink.hpp"
#include "runtime/os/processes.hpp"
#include "runtime/os/shortage.hpp"

namespace bugle {
namespace {

constexpr SignalMask ending_signals = mask_of({SIGTERM, SIGINT, SIGHUP});

class Bugled {
 public:
  Bugled(const os::Origin& origin, const plm::Preamble& preamble, ranks::Tasks tasks)
      : origin_(origin),
        setup_{{preamble.daemon, root_daemon, preamble.key}, std::move(tasks)},
        signals_(loop_, ending_signals | os::ranks_signals | mask_of({SIGQUIT}),
                 [this](os::Signal signal) { on_signal(signal); }),
        uplink_(loop_, preamble.key, preamble.daemon,
                {[this] { setup_.node.starter = uplink_.link().peer().value(); },
                 [this](std::string_view frame) { on_frame(frame); },
                 [this](const std::string& fault) { on_closed(fault); }}) {}

  [[noreturn]] void run(const std::optional<wire::Summons>& summons) {
    int status = EXIT_SUCCESS;
    try {
      summons ? uplink_.call(summons->starter, overlay::Purpose::messages)
              : uplink_.use_standard_streams();
      loop_.run();
    } catch (const std::exception& exception) {
      const auto error = os::as_error(exception);
      status = status::runtime_failure;
      if (daemon_) {
        daemon_->node().tell_launcher(wire::Lost{self(), error.what()});
      } else {
        os::write_all(STDERR_FILENO, fmt::format("bugled: {}\n", error.what()));
      }
    }
    if (daemon_) daemon_->shut_down();
    ::_exit(status);
  }

 private:
  DaemonId self() { return daemon_->node().router().self(); }

  void on_frame(std::string_view frame) {
    if (daemon_) return daemon_->node().router().on_frame(frame);
    auto boot = std::get<wire::Boot>(overlay::Router::message_of(frame));
    daemon_.emplace(loop_, origin_, std::move(setup_), std::move(boot), nullptr)
        .start(&uplink_.link());
  }

  void on_signal(os::Signal signal) {
    const bool is_ending = (mask_of({signal.number}) & ending_signals) != 0;
    if (is_ending && !daemon_)
      throw runtime_failure("ended by {}", os::describe_signal(signal.number));
    const auto sender = os::read_process(signal.sender);
    const bool by_scheduler = sender && sender->name == "slurmstepd";
    // The ranks beside the launcher are outside this step, and one daemon is enough to tell them.
    const bool is_for_them = by_scheduler && daemon_ && self() == 1;
    if (is_ending || is_for_them) {
      daemon_->node().tell_launcher(wire::DaemonSignalled{self(), signal.number, by_scheduler});
    }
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
