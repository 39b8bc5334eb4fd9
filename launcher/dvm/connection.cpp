#include "launcher/dvm/connection.hpp"

#include <netinet/in.h>
#include <netinet/tcp.h>

#include <boost/endian/conversion.hpp>

#include "runtime/wire/codec.hpp"

namespace bugle::dvm {
namespace {

// What a client calls itself in its greeting.
constexpr DaemonId any_client = max_hosts;

// Probes of a stopped reader's full window come ever more rarely, but each is answered.
bool is_unanswered(int socket) {
  tcp_info info{};
  socklen_t size = sizeof info;
  ::getsockopt(socket, IPPROTO_TCP, TCP_INFO, &info, &size);
  return info.tcpi_probes > 1 || info.tcpi_retransmits > 0;
}

}  // namespace

void send_addressed(overlay::Link& link, DaemonId daemon, const wire::Message& message) {
  std::string head(sizeof daemon, '\0');
  boost::endian::store_little_u32(reinterpret_cast<unsigned char*>(head.data()), daemon);
  link.send(head, wire::encode(message));
}

void read_addressed(std::string_view frame, const launcher::OnMessage& on_message) {
  auto message = wire::decode(frame.substr(sizeof(DaemonId)));
  on_message(boost::endian::load_little_u32(reinterpret_cast<const unsigned char*>(frame.data())),
             std::move(message));
}

bool has_fallen_silent(const overlay::Link& link, std::chrono::seconds limit) {
  return overlay::time_since_answer(link.fd()) > limit + probe_interval && is_unanswered(link.fd());
}

Connection::Connection(os::Loop& loop, std::string path, const Access& access,
                       launcher::OnMessage on_message)
    : path_(std::move(path)),
      on_message_(std::move(on_message)),
      silence_limit_(access.silence_limit),
      next_look_(loop),
      uplink_(loop, access.key, any_client,
              {[this] { on_linked(); },
               [this](std::string_view frame) {
                 read_addressed(frame, std::bind_front(&Connection::on_message, this));
               },
               [this](const std::string&) { on_closed(); }}) {
  uplink_.call(access.contact, overlay::Purpose::client);
}

void Connection::on_linked() {
  is_linked_ = true;
  overlay::probe_forever(uplink_.link().fd(), probe_interval);
  listen_for_silence();
}

void Connection::listen_for_silence() {
  if (has_fallen_silent(uplink_.link(), silence_limit_)) {
    throw runtime_failure(
        "the standing daemons of {} have not answered for {} s (daemon_silence_timeout)", path_,
        silence_limit_.count());
  }
  next_look_.start(probe_interval, [this] { listen_for_silence(); });
}

void Connection::on_message(DaemonId source, wire::Message message) {
  if (auto* welcome = std::get_if<wire::Welcome>(&message)) {
    roll_call_.emplace(std::exchange(*welcome, {}));
  } else if (!roll_call_) {
    throw runtime_failure("the standing daemons of {} {}", path_,
                          std::get<wire::Note>(message).text);
  } else if (const auto* lost = std::get_if<wire::Lost>(&message)) {
    roll_call_->bury(lost->daemon);
  }
  on_message_(source, std::move(message));
}

void Connection::on_closed() const {
  if (is_shut_down_) return;
  if (is_linked_) throw runtime_failure("the standing daemons of {} have ended", path_);
  throw runtime_failure(
      "the standing daemons of {} do not answer; start them with bugle-dvm start, or use them from "
      "the host that started them",
      path_);
}

void Connection::send(DaemonId to, wire::Message message) {
  if (is_linked_) send_addressed(uplink_.link(), to, message);
}

void Connection::enlist(const std::vector<wire::Member>& members) {
  throw bad_input("{} has no standing daemon", members.at(0).host.name);
}

// The head ends whatever a client leaves.
void Connection::shut_down() {
  is_shut_down_ = true;
  next_look_.cancel();
  if (is_linked_) uplink_.link().close();
}

}  // namespace bugle::dvm
