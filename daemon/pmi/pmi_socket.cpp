#include "daemon/pmi/pmi_socket.hpp"

namespace bugle::pmi {

PmiSocket::PmiSocket(os::Loop& loop, os::Descriptor socket, const JobContext& job, Rank rank,
                     std::uint32_t app, OnFault on_fault, os::Task on_closed)
    : socket_(loop, std::move(socket)),
      outbox_(socket_, [this] { listen(); }),
      conversation_(
          {job, rank, app, [this](std::string bytes) { outbox_.send(std::move(bytes)); }}),
      on_fault_(std::move(on_fault)),
      on_closed_(std::move(on_closed)) {
  listen();
}

// A rank that does not read its answers is not heard until it does.
void PmiSocket::listen() {
  if (!socket_ || outbox_.waiting_bytes() > 0 || std::exchange(listening_, true)) return;
  socket_.when_readable([this] {
    listening_ = false;
    read();
    socket_ ? listen() : on_closed_();
  });
}

void PmiSocket::read() {
  const auto bytes = os::read_some(socket_.fd());
  if (!bytes) return;
  is_used_ = is_used_ || !bytes->empty();
  try {
    conversation_.feed(*bytes);
    if (!bytes->empty()) return;
  } catch (const Error& error) {
    on_fault_(error.what());
  }
  socket_.close();
}

void PmiSocket::drain() {
  if (socket_) read();
}

}  // namespace bugle::pmi
