// Prints what MPI says of this rank, and the variables that the arguments name.
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

static int attribute(int key) {
  int *value, found;
  MPI_Comm_get_attr(MPI_COMM_WORLD, key, &value, &found);
  return found ? *value : -1;
}

int main(int argc, char** argv) {
  int rank, size;
  static char line[4096];

  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  setvbuf(stdout, line, _IOLBF, sizeof line);
  printf("rank=%d size=%d app=%d universe=%d", rank, size, attribute(MPI_APPNUM),
         attribute(MPI_UNIVERSE_SIZE));
  for (int i = 1; i < argc; ++i) {
    const char* value = getenv(argv[i]);
    printf(" %s=%s", argv[i], value ? value : "");
  }
  printf("\n");
  MPI_Finalize();
  return 0;
}
