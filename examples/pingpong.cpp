// Prints the latency and bandwidth between ranks 0 and 1, for sizes up to 4 MiB.

#include <algorithm>
#include <bugle/bugle.hpp>
#include <chrono>
#include <cstdio>
#include <exception>
#include <vector>

namespace {

constexpr std::size_t largest = 4 << 20;

double one_way_microseconds(bugle::World& world, char* message, std::size_t size, int rounds) {
  const int peer = 1 - world.rank();
  const auto start = std::chrono::steady_clock::now();
  for (int round = 0; round < rounds; ++round) {
    if (world.rank() == 0) world.send(peer, 0, message, size);
    world.receive(peer, 0, message, size);
    if (world.rank() == 1) world.send(peer, 0, message, size);
  }
  const std::chrono::duration<double, std::micro> taken = std::chrono::steady_clock::now() - start;
  return taken.count() / rounds / 2;
}

}  // namespace

int main() try {
  bugle::World world;
  if (world.size() < 2) world.abort(2, "pingpong needs two ranks");
  world.open_endpoint();
  if (world.rank() > 1) return 0;

  if (world.rank() == 0) {
    std::printf("over %s\n%8s %12s %10s\n", world.transport().c_str(), "bytes", "microseconds",
                "MB/s");
  }
  std::vector<char> message(largest);
  for (std::size_t size = 1; size <= largest; size *= 4) {
    const int rounds = std::clamp(static_cast<int>(largest / size), 10, 1000);
    one_way_microseconds(world, message.data(), size, 2);  // connects, and warms the caches
    const double latency = one_way_microseconds(world, message.data(), size, rounds);
    if (world.rank() == 0) {
      std::printf("%8zu %12.2f %10.1f\n", size, latency, static_cast<double>(size) / latency);
    }
  }
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
