// The first rank on each host reports who is there, one host at a time.

#include <bugle/bugle.hpp>
#include <cstdio>
#include <exception>
#include <set>

int main() try {
  bugle::World world;
  std::set<std::string> hosts;
  for (int rank = 0; rank < world.size(); ++rank) hosts.insert(world.host_of(rank));

  for (const auto& host : hosts) {
    if (host == world.host() && world.local_rank() == 0) {
      std::string line = host + ":";
      for (const int rank : world.neighbours()) line += " " + std::to_string(rank);
      std::puts(line.c_str());
      std::fflush(stdout);
    }
    world.barrier();
  }
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
