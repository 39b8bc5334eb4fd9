// Every rank says that it is ready, and calls MPI_Abort if it is sent SIGRTMIN.
#include <mpi.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

int main(int argc, char** argv) {
  sigset_t cue;
  int number;

  sigemptyset(&cue);
  sigaddset(&cue, SIGRTMIN);
  sigprocmask(SIG_BLOCK, &cue, NULL);
  MPI_Init(&argc, &argv);
  MPI_Barrier(MPI_COMM_WORLD);
  printf("ready %d\n", getpid());
  fflush(stdout);
  sigwait(&cue, &number);
  return MPI_Abort(MPI_COMM_WORLD, 42);
}
