// pingpong BYTES ROUNDS: prints the microseconds that a message takes between two ranks.
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

enum { kBatches = 9 };

static double one_way_seconds(int rank, char* message, int bytes, int rounds) {
  double start = MPI_Wtime();
  for (int round = 0; round < rounds; ++round) {
    if (rank == 0) MPI_Send(message, bytes, MPI_CHAR, 1, 0, MPI_COMM_WORLD);
    MPI_Recv(message, bytes, MPI_CHAR, 1 - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    if (rank == 1) MPI_Send(message, bytes, MPI_CHAR, 0, 0, MPI_COMM_WORLD);
  }
  return (MPI_Wtime() - start) / rounds / 2;
}

int main(int argc, char** argv) {
  int rank, bytes = atoi(argv[1]), rounds = atoi(argv[2]);
  char* message = malloc(bytes);
  double best = 1e9;

  for (int i = 0; i < bytes; ++i) message[i] = (char)i;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  for (int batch = 0; batch < kBatches; ++batch) {
    double seconds = one_way_seconds(rank, message, bytes, rounds);
    if (seconds < best) best = seconds;
  }
  if (rank == 0) printf("microseconds=%f\n", best * 1e6);
  MPI_Finalize();
  free(message);
  return 0;
}
