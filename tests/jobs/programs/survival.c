// The ranks that the arguments name die one after another. The others shrink their communicator
// each time, and in the end count themselves.
#include <mpi.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

// Open MPI 5 has it, but not the headers that the linter sees.
int MPIX_Comm_shrink(MPI_Comm comm, MPI_Comm* survivors);
int MPIX_Comm_revoke(MPI_Comm comm);

int main(int argc, char** argv) {
  int rank, one = 1, survivors = 0;
  MPI_Comm comm;

  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_dup(MPI_COMM_WORLD, &comm);
  MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
  for (int index = 1; index < argc; ++index) {
    MPI_Barrier(comm);
    if (rank == strtol(argv[index], NULL, 10)) raise(SIGKILL);
    if (MPI_Barrier(comm) == MPI_SUCCESS) return 99;
    MPIX_Comm_revoke(comm);
    MPIX_Comm_shrink(comm, &comm);
  }
  MPI_Allreduce(&one, &survivors, 1, MPI_INT, MPI_SUM, comm);
  printf("rank=%d survivors=%d\n", rank, survivors);
  MPI_Finalize();
  return 0;
}
