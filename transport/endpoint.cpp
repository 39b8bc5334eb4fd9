#include "transport/endpoint.hpp"

#include <unistd.h>

#include <cstdio>
#include <exception>

#include "runtime/os/leftovers.hpp"
#include "transport/agreement.hpp"
#include "transport/labels.hpp"

namespace bugle::transport {
namespace {

using namespace std::chrono_literals;
using State = Operation::State;

void prepare(Operation& operation, bool is_send, int peer, Label label, Label ignored,
             const void* data, std::size_t size) {
  operation.data = const_cast<void*>(data);
  operation.size = size;
  operation.label = label & ~ignored;
  operation.ignored = ignored;
  operation.peer = peer;
  operation.is_send = is_send;
  operation.state = State::pending;
}

[[noreturn, gnu::noinline]] void refuse(int peer, int tag, std::size_t size, std::uint32_t ranks) {
  if (size > max_message_bytes) {
    throw bad_input("a message has at most {} bytes, not {}; split it", max_message_bytes, size);
  }
  if (tag < 0 && static_cast<Rank>(peer) < ranks) {
    throw bad_input("a message cannot have tag {}; use 0 or more", tag);
  }
  throw bad_input("a job of {} has no rank {}", ranks, peer);
}

[[noreturn, gnu::noinline]] void refuse_as_closed() {
  throw runtime_failure("the endpoint was closed by an earlier failure");
}

}  // namespace

// The library must let go of every buffer before an exception unwinds the stack that holds them.
template <class Step>
void Endpoint::or_break_down(const Step& step) {
  if (!wire_) refuse_as_closed();
  try {
    step();
  } catch (...) {
    break_down();
    throw;
  }
}

Endpoint::Endpoint(Directory directory, const mca::Settings& settings,
                   const Environment& environment)
    : directory_(std::move(directory)),
      peers_(std::in_place, directory_, settings, environment),
      wire_(open_together(directory_, {settings, environment, "", directory_.rank, directory_.size,
                                       directory_.local_rank, directory_.local_size,
                                       [this](Rank peer) { exit_if_dead(peer); }})),
      paths_(directory_.size, Path::unconnected) {
  paths_.push_back(Path::clear);
}

Endpoint::~Endpoint() {
  if (!wire_ || std::uncaught_exceptions() > 0) return;
  try {
    is_closing_ = true;
    meet(closing_tag);
    wire_->close_in_order();
  } catch (const std::exception&) {
    return;  // this rank's work is done, and the starter reports the one that died
  }
}

[[gnu::flatten]] void Endpoint::send(int to, int tag, const void* data, std::size_t size) {
  Operation operation;
  start_send(operation, to, tag, data, size);
  if (operation.state != State::done) wait(operation);
}

[[gnu::flatten]] Envelope Endpoint::receive(int from, int tag, void* data, std::size_t capacity) {
  Operation operation;
  start_receive(operation, from, tag, data, capacity);
  return wait(operation);
}

void Endpoint::start_send(Operation& operation, int to, int tag, const void* data,
                          std::size_t size) {
  if (static_cast<Rank>(to) >= directory_.size || tag < 0 || size > max_message_bytes) {
    refuse(to, tag, size, directory_.size);
  }
  prepare(operation, true, to, label_of(directory_.rank, tag), 0, data, size);
  start(operation);
}

void Endpoint::start_receive(Operation& operation, int from, int tag, void* data,
                             std::size_t capacity) {
  if (from != any_source && static_cast<Rank>(from) >= directory_.size) {
    refuse(from, 0, 0, directory_.size);
  }
  if (tag < any_tag) refuse(0, tag, 0, directory_.size);
  const Label ignored = (from == any_source ? source_bits : 0) | (tag == any_tag ? tag_bits : 0);
  prepare(operation, false, from, label_of(std::max(from, 0), std::max(tag, 0)), ignored, data,
          std::min(capacity, max_message_bytes));
  start(operation);
}

bool Endpoint::test(Operation& operation, Patience& patience) {
  if (operation.state == State::pending) or_break_down([&] { poll(operation, patience); });
  return operation.state != State::pending;
}

Envelope Endpoint::wait(Operation& operation) {
  if (operation.state == State::pending) {
    or_break_down([&] {
      for (Patience patience; operation.state == State::pending;) poll(operation, patience);
    });
  }
  if (operation.state != State::done) explain_failure(operation);
  return envelope_of(operation);
}

void Endpoint::abandon(Operation& operation) noexcept {
  if (!wire_ || operation.state != State::pending) return;
  if (operation.is_send && std::uncaught_exceptions() > 0) return break_down();
  try {
    if (!operation.is_send) {
      const auto queue = backlog_.find(&paths_.back());
      if (queue != backlog_.end() && std::erase(queue->second, &operation) > 0) return;
      wire_->cancel(operation);
    }
    for (Patience patience; operation.state == State::pending;) poll(operation, patience);
  } catch (const std::exception&) {
    break_down();
  }
}

void Endpoint::barrier() { meet(barrier_tag); }

void Endpoint::check() {
  or_break_down([this] { wire_->check(); });
}

Wire& Endpoint::wire() {
  if (!wire_) refuse_as_closed();
  return *wire_;
}

void Endpoint::start(Operation& operation) {
  or_break_down([&] {
    if (path_of(operation) != Path::clear || !post(operation)) start_slowly(operation);
  });
}

[[gnu::noinline]] void Endpoint::start_slowly(Operation& operation) {
  auto& path = path_of(operation);
  if (path == Path::unconnected) {
    try {
      wire_->connect(operation.peer, address_of(directory_, operation.peer));
    } catch (const Error& error) {
      throw runtime_failure("{}", peers_->absence(operation.peer, 1s).value_or(error.what()));
    }
    path = Path::clear;
    if (post(operation)) return;
  }
  path = Path::blocked;
  backlog_[&path].push_back(&operation);
}

bool Endpoint::post(Operation& operation) {
  return operation.is_send ? wire_->send(operation) : wire_->receive(operation);
}

Endpoint::Path& Endpoint::path_of(const Operation& operation) {
  return operation.is_send ? paths_[operation.peer] : paths_.back();
}

[[gnu::noinline]] void Endpoint::post_backlog() {
  for (auto& [path, queue] : backlog_) {
    while (!queue.empty() && post(*queue.front())) queue.pop_front();
    if (queue.empty()) *path = Path::clear;
  }
  std::erase_if(backlog_, [](const auto& entry) { return entry.second.empty(); });
}

void Endpoint::poll(Operation& operation, Patience& patience) {
  wire_->progress();
  if (!backlog_.empty()) post_backlog();
  if (operation.state == State::pending && patience.pause()) require_hope(operation, patience);
}

[[gnu::noinline]] void Endpoint::require_hope(const Operation& operation, Patience& patience) {
  wire_->check();
  if (is_closing_) peers_->say_goodbye();
  const auto absence = peers_->absence(operation.peer);
  if (absence && patience.note_absence()) throw runtime_failure("{}", *absence);
}

[[gnu::noinline]] void Endpoint::explain_failure(const Operation& operation) {
  if (operation.state == State::truncated) {
    const auto envelope = envelope_of(operation);
    break_down();  // some providers drop the connection over it
    throw bad_input("the message from rank {} with tag {} is larger than its buffer in rank {}",
                    envelope.source, envelope.tag, directory_.rank);
  }
  if (!wire_) refuse_as_closed();
  const auto message =
      peers_->absence(operation.peer, 1s)
          .value_or(fmt::format(
              "rank {} cannot exchange a message with {}: {}", directory_.rank,
              operation.peer == any_source ? "a peer" : directory_.describe(operation.peer),
              operation.failure));
  break_down();
  throw runtime_failure("{}", message);
}

// A dissemination barrier: in each round, a rank hears from one twice as far behind it.
void Endpoint::meet(Label purpose) {
  const auto [rank, size] = std::pair(directory_.rank, directory_.size);
  for (Rank distance = 1; distance < size; distance *= 2) {
    const Rank behind = (rank + size - distance) % size;
    Operation heard;
    Operation told;
    prepare(heard, false, behind, label_of(behind, purpose), 0, nullptr, 0);
    prepare(told, true, (rank + distance) % size, label_of(rank, purpose), 0, nullptr, 0);
    start(heard);
    start(told);
    wait(told);
    wait(heard);
  }
}

void Endpoint::exit_if_dead(Rank peer) {
  // This rank may be waiting for one that waits for it to close.
  if (is_closing_) peers_->say_goodbye();
  if (const auto death = peers_->death(peer)) {
    std::fflush(nullptr);
    std::fprintf(stderr, "bugle: %s\n", death->c_str());
    peers_.reset();
    os::remove_leftovers({::getpid()});
    ::_exit(status::runtime_failure);
  }
}

void Endpoint::break_down() noexcept {
  backlog_.clear();
  wire_.reset();
  peers_.reset();
}

}  // namespace bugle::transport
