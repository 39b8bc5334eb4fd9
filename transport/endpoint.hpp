#pragma once

#include <atomic>
#include <deque>
#include <map>
#include <vector>

#include "transport/directory.hpp"
#include "transport/patience.hpp"
#include "transport/peers.hpp"
#include "transport/wire.hpp"

namespace bugle::transport {

// A rank's tagged messages, whatever carries them. A bad argument fails one call; any other failure
// is thrown once, and closes the endpoint.
class Endpoint {
 public:
  // Every rank must open one, and waits here for the others.
  Endpoint(Directory directory, const mca::Settings& settings, const Environment& environment);
  // Waits for the other ranks to close theirs, unless an exception is on its way.
  ~Endpoint();

  void send(int to, int tag, const void* data, std::size_t size);
  Envelope receive(int from, int tag, void* data, std::size_t capacity);

  void start_send(Operation& operation, int to, int tag, const void* data, std::size_t size);
  void start_receive(Operation& operation, int from, int tag, void* data, std::size_t capacity);
  bool test(Operation& operation, Patience& patience);
  Envelope wait(Operation& operation);
  // Ends an operation whose result nobody wants, so that its memory can go.
  void abandon(Operation& operation) noexcept;

  // Waits for every rank to call it, and moves messages meanwhile.
  void barrier();
  void check();
  Wire& wire();

 private:
  enum class Path : std::uint8_t { unconnected, clear, blocked };

  void start(Operation& operation);
  void start_slowly(Operation& operation);
  bool post(Operation& operation);
  Path& path_of(const Operation& operation);
  void post_backlog();
  void poll(Operation& operation, Patience& patience);
  void require_hope(const Operation& operation, Patience& patience);
  [[noreturn]] void explain_failure(const Operation& operation);
  void meet(Label purpose);
  void exit_if_dead(Rank peer);
  void break_down() noexcept;

  template <class Step>
  void or_break_down(const Step& step);

  Directory directory_;
  std::optional<Peers> peers_;
  std::unique_ptr<Wire> wire_;
  std::vector<Path> paths_;  // to each rank, and last the one that all receives share
  // What the library could not take yet, in order, for each blocked path.
  std::map<Path*, std::deque<Operation*>> backlog_;
  std::atomic<bool> is_closing_ = false;
};

}  // namespace bugle::transport
