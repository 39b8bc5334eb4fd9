#include "launcher/dvm/stand.hpp"

#include <unistd.h>

#include <algorithm>

#include "launcher/dvm/connection.hpp"
#include "runtime/os/processes.hpp"
#include "runtime/os/shortage.hpp"

namespace bugle::dvm {
namespace {

// For the clients to end their jobs as they would after any failure.
constexpr std::chrono::seconds time_to_leave{3};

}  // namespace

Stand::Stand(const os::Origin& origin, const ContactFile& file, os::Descriptor verdict,
             os::Descriptor end)
    : origin_(origin),
      file_(file),
      verdict_(std::move(verdict)),
      signals_(loop_, mask_of({SIGTERM, SIGINT, SIGHUP, SIGQUIT}) | os::ranks_signals,
               [this](os::Signal signal) {
                 if ((mask_of({signal.number}) & os::ranks_signals) != 0) return;
                 if (verdict_) throw Error(status::by_signal(signal.number), "");
                 stop();
               }),
      next_look_(loop_),
      stopping_(loop_),
      end_(end ? os::Watch(loop_, std::move(end)) : os::Watch()) {
  if (end_) end_.when_readable([this] { stop(); });
}

void Stand::run(const ras::Allocation& allocation, mca::Settings settings) {
  // No job's messages then cross a host that the job does not use.
  settings["routed"] = {"direct", "bugle-dvm"};
  silence_limit_ = overlay::silence_limit(settings);
  head::Head::Setup setup;
  setup.daemon.node.key = key_;
  setup.settings = std::move(settings);
  setup.on_client = std::bind_front(&Stand::on_client, this);
  std::optional<Error> failure;
  try {
    head_.emplace(loop_, origin_, allocation, std::move(setup),
                  std::bind_front(&Stand::on_news, this));
    head_->start();
    loop_.run();
  } catch (const std::exception& exception) {
    failure = os::as_error(exception);
    tell_clients(wire::Note{0, failure->what()});
  }
  file_.remove();
  if (head_) head_->shut_down();
  if (failure && verdict_) {
    os::write_all(verdict_.get(),
                  static_cast<char>(failure->status()) + std::string(failure->what()));
  }
  ::_exit(failure ? failure->status() : EXIT_SUCCESS);
}

void Stand::on_news(DaemonId /*source*/, const wire::Message& message) {
  const auto* signalled = std::get_if<wire::DaemonSignalled>(&message);
  if (const auto* lost = std::get_if<wire::Lost>(&message)) {
    on_lost(*lost);
  } else if (signalled != nullptr && (mask_of({signalled->signal}) & os::ranks_signals) == 0) {
    head_->lose(
        {signalled->daemon, "its daemon was sent " + os::describe_signal(signalled->signal)});
  } else if (verdict_ && head_->roll_call().is_complete()) {
    file_.write({head_->contact(), key_, silence_limit_});
    ::setsid();  // only now: the agents may have needed the terminal
    os::write_all(verdict_.get(), std::string(1, EXIT_SUCCESS));
    verdict_.close();
  }
}

void Stand::on_lost(const wire::Lost& lost) {
  const auto& roll_call = head_->roll_call();
  if (verdict_) throw runtime_failure("host {}: {}", roll_call.name_of(lost.daemon), lost.reason);
  // As when an allocation ends. The jobs on that host hear of it first.
  if (std::ranges::none_of(roll_call.members(), &wire::Member::is_usable)) {
    loop_.post([this] { stop(); });
  }
}

// The key decides, but on this host the kernel also knows who calls.
std::string Stand::objection_to(const overlay::Link& link) const {
  const auto caller = os::other_end_of(link.fd());
  if (caller && caller->owner != ::geteuid()) return "serve only their owner";
  const auto most = static_cast<std::size_t>(::sysconf(_SC_OPEN_MAX) / 2);
  if (clients_.size() < most) return "";
  return fmt::format("take {} jobs at once, which is half of their ulimit -n; submit fewer", most);
}

void Stand::on_client(std::unique_ptr<overlay::Link> link) {
  if (const auto objection = objection_to(*link); !objection.empty()) {
    send_addressed(*link, root_daemon, wire::Note{0, objection});
    return overlay::Link::discard(std::move(link));
  }
  overlay::probe_forever(link->fd(), probe_interval);
  if (!next_look_.running()) next_look_.start(probe_interval, [this] { drop_silent_clients(); });
  auto& stream = *link;
  const auto id = head_->attach([&stream](DaemonId source, const wire::Message& message) {
    send_addressed(stream, source, message);
  });
  stream.hand_over(
      [this, id](std::string_view frame) {
        read_addressed(frame, std::bind_front(&Stand::on_request, this, id));
      },
      [this, id](const std::string&) { on_client_gone(id); });
  clients_[id] = {std::move(link)};
  send_addressed(stream, root_daemon, head_->roll_call().welcome());
  if (stopping_.running()) send_addressed(stream, root_daemon, wire::Stop{});
}

void Stand::on_request(head::ClientId id, DaemonId to, wire::Message message) {
  auto& client = clients_.at(id);
  if (std::holds_alternative<wire::StatusWanted>(message)) {
    send_addressed(*client.link, launcher::to_head, wire::Note{0, head_->status()});
  } else if (std::holds_alternative<wire::Stop>(message)) {
    client.awaits_end = true;
    stop();
  } else {
    head_->send(id, to, std::move(message));
  }
}

void Stand::on_client_gone(head::ClientId id) {
  head_->detach(id);
  overlay::Link::discard(std::move(clients_.extract(id).mapped().link));
  if (stopping_.running()) end_if_all_have_left();
}

void Stand::drop_silent_clients() {
  for (auto next = clients_.begin(); next != clients_.end();) {
    const auto& [id, client] = *next++;
    if (has_fallen_silent(*client.link, silence_limit_)) on_client_gone(id);
  }
  if (!clients_.empty()) next_look_.start(probe_interval, [this] { drop_silent_clients(); });
}

void Stand::tell_clients(const wire::Message& message) {
  for (const auto& [id, client] : clients_) send_addressed(*client.link, root_daemon, message);
}

void Stand::stop() {
  if (!stopping_.running()) {
    stopping_.start(time_to_leave, [this] { loop_.stop(); });
    tell_clients(wire::Stop{});
  }
  end_if_all_have_left();
}

void Stand::end_if_all_have_left() {
  if (std::ranges::all_of(clients_, [](const auto& entry) { return entry.second.awaits_end; })) {
    loop_.stop();
  }
}

}  // namespace bugle::dvm
