// The last rank ends as the argument says, while the others wait for it in a barrier.
#include <mpi.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static int end(const char* how) {
  if (strcmp(how, "abort") == 0) MPI_Abort(MPI_COMM_WORLD, 42);
  if (strcmp(how, "killed") == 0) {
    printf("last words: %d\n", 42);
    raise(SIGKILL);
  }
  if (strcmp(how, "hang") == 0) {
    fputs("ready\n", stderr);
    pause();
  }
  return 0;
}

int main(int argc, char** argv) {
  int rank, size;

  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  MPI_Barrier(MPI_COMM_WORLD);
  if (rank == size - 1) return end(argv[1]);
  MPI_Barrier(MPI_COMM_WORLD);
  MPI_Finalize();
  return 0;
}
