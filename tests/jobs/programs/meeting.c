// meeting DEED NAME: "serve" and "call" are the two sides of a meeting under that name, and with
// "halves" the lower ranks serve and the upper call. "look" and "names" only try the name service.
#include <mpi.h>
#include <stdio.h>
#include <string.h>

static const char* name;
static char port[MPI_MAX_PORT_NAME];

static void say(const char* what, int status) {
  printf("%s %s\n", what, status == MPI_SUCCESS ? "worked" : "failed");
  fflush(stdout);
}

static void publish(void) {
  MPI_Open_port(MPI_INFO_NULL, port);
  say("publishing", MPI_Publish_name(name, MPI_INFO_NULL, port));
}

static void unpublish(void) { say("unpublishing", MPI_Unpublish_name(name, MPI_INFO_NULL, port)); }

static void look_up(void) { say("looking", MPI_Lookup_name(name, MPI_INFO_NULL, port)); }

// The first and the last rank take turns.
static void try_names(int rank, int size) {
  void (*const steps[])(void) = {look_up, publish, look_up, unpublish, look_up};
  for (int step = 0; step < 5; ++step) {
    if (rank == (step % 2 ? 0 : size - 1)) steps[step]();
    MPI_Barrier(MPI_COMM_WORLD);
  }
}

static void meet(MPI_Comm side, int serves) {
  int rank, size, sum;
  MPI_Comm others, all;
  MPI_Comm_set_errhandler(side, MPI_ERRORS_ARE_FATAL);
  MPI_Comm_rank(side, &rank);
  if (rank == 0 && serves) publish();
  MPI_Barrier(MPI_COMM_WORLD);
  if (rank == 0 && !serves) look_up();
  (serves ? MPI_Comm_accept : MPI_Comm_connect)(port, MPI_INFO_NULL, 0, side, &others);
  if (rank == 0 && serves) unpublish();
  MPI_Intercomm_merge(others, !serves, &all);
  MPI_Comm_rank(all, &rank);
  MPI_Comm_size(all, &size);
  MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, all);
  printf("rank=%d size=%d sum=%d\n", rank, size, sum);
  MPI_Comm_free(&all);
  MPI_Comm_disconnect(&others);
}

int main(int argc, char** argv) {
  int rank, size;
  MPI_Comm half;
  MPI_Init(&argc, &argv);
  const char* deed = argv[1];
  name = argv[2];
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  MPI_Comm_split(MPI_COMM_WORLD, rank < size / 2, 0, &half);
  MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
  MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
  if (strcmp(deed, "look") == 0) look_up();
  if (strcmp(deed, "names") == 0) try_names(rank, size);
  if (strcmp(deed, "serve") == 0) meet(MPI_COMM_WORLD, 1);
  if (strcmp(deed, "call") == 0) meet(MPI_COMM_WORLD, 0);
  if (strcmp(deed, "halves") == 0) meet(half, rank < size / 2);
  MPI_Comm_free(&half);
  MPI_Finalize();
  return 0;
}
