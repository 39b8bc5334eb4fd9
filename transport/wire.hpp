#pragma once

#include <array>
#include <bugle/transport.hpp>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "runtime/job/environment.hpp"
#include "runtime/job/ids.hpp"
#include "runtime/mca/framework.hpp"

namespace bugle::transport {

// A message matches a receive when their labels agree in every bit that the receive does not
// ignore.
using Label = std::uint64_t;

// One send or receive. It stays where it is until it has ended.
struct Operation {
  enum class State : std::uint8_t { pending, done, truncated, cancelled, failed };

  std::array<void*, 8> scratch;  // the component's; first, so that its address is the operation's
  void* data;
  std::size_t size;  // once a receive has ended, the message's
  Label label;       // the same
  Label ignored;
  int peer;  // or any_source
  bool is_send;
  State state;
  const char* failure;  // the library's words
};

// An open endpoint of some library. Destroying it closes it at once.
class Wire {
 public:
  virtual ~Wire() = default;

  // Two wires can talk only if these are equal.
  virtual std::string kind() const = 0;
  virtual std::string address() const = 0;
  // Called once for a peer, before the first send to it.
  virtual void connect(Rank peer, const std::string& address) = 0;

  // False where the library cannot take the operation yet.
  virtual bool send(Operation& operation) = 0;
  virtual bool receive(Operation& operation) = 0;
  // The receive still ends through progress, with its message if that came first.
  virtual void cancel(Operation& receive) = 0;
  // Never waits. It ends the operations that are ready.
  virtual void progress() = 0;

  // Called before destruction when every rank is closing too.
  virtual void close_in_order() {}
  // Throws if the hardware has failed.
  virtual void check() {}
  virtual std::optional<HfiContext> hfi() const { return std::nullopt; }
  virtual void set_receive_interrupts(bool) {}
};

// The rank that opens a wire.
struct Opening {
  const mca::Settings& settings;
  const Environment& environment;
  std::string key;  // 32 random hexadecimal digits, the same in every rank
  Rank rank;
  std::uint32_t size;
  std::uint32_t local_rank;
  std::uint32_t local_size;
  // For a library that waits where it cannot be interrupted: to be called from another thread, once
  // a second while it waits for this peer. It ends the process if the peer is dead.
  std::function<void(Rank)> on_stuck;
};

// What a transport component offers: the step that loads its library.
using Opener = std::unique_ptr<Wire> (*)(const Opening&);

struct Context {
  Environment environment;
};

inline const mca::Framework<Opener, Context> framework{
    "transport", "What carries the messages of ranks that use libbugle."};

inline mca::Offer<Opener> offer(Opener opener) { return std::make_unique<Opener>(opener); }

}  // namespace bugle::transport
