// A rank for the tests of libbugle. With no arguments it checks the exchange and says what it saw.
// With "RANK DEED", that rank aborts, leaves or is killed while the others wait or are busy.

#include <poll.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <bugle/bugle.hpp>
#include <csignal>
#include <cstdio>
#include <stdexcept>

namespace {

void expect(bool holds, const char* what) {
  if (!holds) throw std::runtime_error(std::string("wrong: ") + what);
}

// Every byte, in a length that differs from rank to rank.
std::string bytes_of(int rank) {
  std::string bytes(20000 + 449 * rank, '\0');
  for (std::size_t at = 0; at < bytes.size(); ++at) bytes[at] = static_cast<char>(at * 7 + rank);
  return bytes;
}

void exchange(bugle::World& world) {
  const std::string odd_key = std::string("a =;\n\0", 6) + std::string(300, 'k');
  world.put(odd_key, bytes_of(world.rank()));
  world.put("empty", "");
  world.put("round", "first");
  world.fence();
  world.put("round", "second");
  for (int rank = 0; rank < world.size(); ++rank) {
    expect(world.get(rank, odd_key) == bytes_of(rank), "bytes");
    expect(world.get(rank, "empty") == "", "an empty value");
    expect(!world.get(rank, "absent"), "an absent key");
  }
  for (int times = 0; times < 3; ++times) world.barrier();
  expect(world.get(0, "round") == "first", "a value before its fence");
  world.fence();
  world.fence();
  expect(world.get(world.size() - 1, "round") == "second", "a replaced value");
}

void report(const bugle::World& world) {
  std::string hosts;
  std::string local;
  std::string neighbours;
  for (int rank = 0; rank < world.size(); ++rank) {
    hosts += world.host_of(rank) + ',';
    if (world.is_local(rank)) local += std::to_string(rank) + ',';
  }
  for (const int rank : world.neighbours()) neighbours += std::to_string(rank) + ',';
  expect(local == neighbours, "locality");
  std::printf(
      "rank=%d size=%d local_rank=%d local_size=%d node_rank=%d ess=%s job=%s hosts=%s "
      "neighbours=%s\n",
      world.rank(), world.size(), world.local_rank(), world.local_size(), world.node_rank(),
      world.ess().c_str(), world.job().c_str(), hosts.c_str(), neighbours.c_str());
}

// A testbed's hosts share their processes.
void await_exit(pid_t pid) {
  pollfd process{static_cast<int>(::syscall(SYS_pidfd_open, pid, 0)), POLLIN, 0};
  if (process.fd >= 0) ::poll(&process, 1, -1);
}

void act(bugle::World& world, int actor, const std::string& deed) {
  world.put("pid", std::to_string(::getpid()));
  world.fence();
  if (deed == "leave-first" && world.rank() != actor)
    await_exit(std::stoi(world.get(actor, "pid").value()));
  if (world.rank() != actor) return deed == "abort-the-busy" ? void(::pause()) : world.barrier();
  if (deed.starts_with("abort")) world.abort(deed == "abort-256" ? 256 : 42, "out of cheese");
  if (deed == "die") std::raise(SIGKILL);
}

}  // namespace

int main(int argc, char** argv) try {
  bugle::World world;
  if (argc == 3) {
    act(world, std::stoi(argv[1]), argv[2]);
  } else {
    exchange(world);
    report(world);
  }
} catch (const std::exception& error) {
  std::fprintf(stderr, "actor: %s\n", error.what());
  return 1;
}
