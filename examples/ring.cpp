// Each rank passes a greeting to the next. Run it alone, or under bugle, srun or any mpirun.

#include <bugle/bugle.hpp>
#include <cstdio>
#include <exception>

int main() try {
  bugle::World world;
  world.put("greeting", "hello from " + world.host());
  world.fence();
  const int previous = (world.rank() + world.size() - 1) % world.size();
  std::printf("rank %d of %d heard from rank %d: %s\n", world.rank(), world.size(), previous,
              world.get(previous, "greeting").value_or("nothing").c_str());
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
