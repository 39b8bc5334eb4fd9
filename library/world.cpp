#include <unistd.h>

#include <bugle/bugle.hpp>

#include "ess/member.hpp"
#include "runtime/error.hpp"
#include "runtime/mca/names.hpp"
#include "runtime/mca/sources.hpp"

namespace bugle {
namespace {

// The same files and variables hold the launcher's parameters, which this library does not know.
std::vector<mca::Assignment> if_for_ranks(const mca::Assignment& given) {
  if (mca::is_for_ranks(given.name)) return {given};
  return {};
}

std::unique_ptr<ess::Member> join() {
  const auto environment = read_environment(environ);
  const auto prefix = value_of(environment, "BUGLE_PREFIX");
  const auto loaded = mca::load({.environment = environment,
                                 .prefix = prefix.empty() ? BUGLE_INSTALL_PREFIX : prefix,
                                 .translate = if_for_ranks});
  return ess::join(loaded.own, environment);
}

Rank as_rank(int rank) {
  if (rank < 0) throw bad_input("a job has no rank {}", rank);
  return rank;
}

}  // namespace

struct World::State {
  std::unique_ptr<ess::Member> member = join();
  const ess::Identity& identity = member->identity();
};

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

void World::fence() { state_->member->fence(); }

std::optional<std::string> World::get(int rank, const std::string& key) const {
  return state_->member->get(as_rank(rank), key);
}

void World::barrier() { state_->member->barrier(); }

void World::abort(int status, const std::string& message) {
  state_->member->abort(status, message);
  __builtin_unreachable();  // compilers do not trust [[noreturn]] on a virtual function
}

}  // namespace bugle
