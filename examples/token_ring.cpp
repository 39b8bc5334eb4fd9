// A token goes once round the ranks, and each adds its own number to it.

#include <bugle/bugle.hpp>
#include <cstdio>
#include <exception>

int main() try {
  bugle::World world;
  world.open_endpoint();
  const int next = (world.rank() + 1) % world.size();
  const int previous = (world.rank() + world.size() - 1) % world.size();

  long token = 0;
  if (world.rank() == 0) {
    long back = 0;
    auto arrival = world.start_receive(previous, 0, &back, sizeof back);
    world.send(next, 0, &token, sizeof token);
    arrival.wait();
    std::printf("%d ranks over %s add up to %ld\n", world.size(), world.transport().c_str(), back);
  } else {
    world.receive(previous, 0, &token, sizeof token);
    token += world.rank();
    world.send(next, 0, &token, sizeof token);
  }
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
