#include <unistd.h>

#include <bugle/bugle.hpp>

#include "ess/member.hpp"
#include "runtime/error.hpp"
#include "runtime/mca/names.hpp"
#include "runtime/mca/sources.hpp"
#include "transport/endpoint.hpp"

namespace bugle {
namespace {

// The same files and variables hold the launcher's parameters, which this library does not know.
std::vector<mca::Assignment> if_for_ranks(const mca::Assignment& given) {
  if (mca::is_for_ranks(given.name)) return {given};
  return {};
}

mca::Settings read_settings(const Environment& environment) {
  const auto prefix = value_of(environment, "BUGLE_PREFIX");
  return mca::load({.environment = environment,
                    .prefix = prefix.empty() ? BUGLE_INSTALL_PREFIX : prefix,
                    .translate = if_for_ranks})
      .own;
}

transport::Directory directory_of(ess::Member& member) {
  const auto& identity = member.identity();
  return {identity.rank,
          identity.size,
          identity.local_rank,
          identity.local_size,
          [&member](Rank rank) { return member.host_of(rank); },
          [&member](const auto& key, const auto& value) { member.put(key, value); },
          [&member] { member.fence(); },
          [&member](Rank rank, const auto& key) { return member.get(rank, key).value_or(""); }};
}

Rank as_rank(int rank) {
  if (rank < 0) throw bad_input("a job has no rank {}", rank);
  return rank;
}

}  // namespace

struct World::State {
  transport::Endpoint& endpoint() { return opened ? *opened : open_endpoint(); }

  [[gnu::noinline]] transport::Endpoint& open_endpoint() {
    return opened.emplace(directory_of(*member), settings, environment);
  }

  Environment environment = read_environment(environ);
  mca::Settings settings = read_settings(environment);
  std::unique_ptr<ess::Member> member = ess::join(settings, environment);
  const ess::Identity& identity = member->identity();
  std::optional<transport::Endpoint> opened;
};

struct Request::State {
  explicit State(transport::Endpoint& owner) : endpoint(owner) {
    operation.state = transport::Operation::State::cancelled;
    patience.forbid_naps();
  }
  ~State() { endpoint.abandon(operation); }

  transport::Endpoint& endpoint;
  transport::Operation operation{};
  transport::Patience patience;
};

Request::Request(std::unique_ptr<State> state) : state_(std::move(state)) {}
Request::Request(Request&&) noexcept = default;
Request& Request::operator=(Request&&) noexcept = default;
Request::~Request() = default;

bool Request::test() { return state_->endpoint.test(state_->operation, state_->patience); }
Envelope Request::wait() { return state_->endpoint.wait(state_->operation); }

World::World() : state_(std::make_unique<State>()) {}
World::~World() = default;

const std::string& World::job() const { return state_->identity.job; }
const std::string& World::ess() const { return state_->member->component(); }

int World::rank() const { return state_->identity.rank; }
int World::size() const { return state_->identity.size; }
int World::local_rank() const { return state_->identity.local_rank; }
int World::local_size() const { return state_->identity.local_size; }
int World::node_rank() const { return state_->identity.node_rank; }

std::string World::host() const { return host_of(rank()); }
std::string World::host_of(int rank) const { return state_->member->host_of(as_rank(rank)); }
bool World::is_local(int rank) const { return state_->member->is_local(as_rank(rank)); }

std::vector<int> World::neighbours() const {
  const auto& ranks = state_->member->neighbours();
  return {ranks.begin(), ranks.end()};
}

void World::put(const std::string& key, const std::string& value) {
  state_->member->put(key, value);
}

// Ranks that wait in ess move no messages, which others may need before they can come.
void World::fence() {
  if (state_->opened) state_->opened->barrier();
  state_->member->fence();
}

std::optional<std::string> World::get(int rank, const std::string& key) const {
  return state_->member->get(as_rank(rank), key);
}

void World::barrier() { state_->opened ? state_->opened->barrier() : state_->member->barrier(); }

void World::open_endpoint() { state_->endpoint(); }
std::string World::transport() { return state_->endpoint().wire().kind(); }

void World::send(int to, int tag, const void* data, std::size_t size) {
  state_->endpoint().send(to, tag, data, size);
}

Envelope World::receive(int from, int tag, void* data, std::size_t capacity) {
  return state_->endpoint().receive(from, tag, data, capacity);
}

Request World::start_send(int to, int tag, const void* data, std::size_t size) {
  auto request = std::make_unique<Request::State>(state_->endpoint());
  request->endpoint.start_send(request->operation, to, tag, data, size);
  return Request(std::move(request));
}

Request World::start_receive(int from, int tag, void* data, std::size_t capacity) {
  auto request = std::make_unique<Request::State>(state_->endpoint());
  request->endpoint.start_receive(request->operation, from, tag, data, capacity);
  return Request(std::move(request));
}

void World::check_endpoint() { state_->endpoint().check(); }
std::optional<HfiContext> World::hfi() { return state_->endpoint().wire().hfi(); }
void World::set_receive_interrupts(bool on) {
  state_->endpoint().wire().set_receive_interrupts(on);
}

void World::abort(int status, const std::string& message) {
  state_->member->abort(status::of_code(status), message);
  __builtin_unreachable();  // compilers do not trust [[noreturn]] on a virtual function
}

}  // namespace bugle
