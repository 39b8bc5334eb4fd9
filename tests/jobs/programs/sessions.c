// With no MPI_Init, makes a communicator of each process set that the arguments name, and one of
// every other rank, and prints their sizes.
#include <mpi.h>
#include <stdio.h>

// The linter sees the headers of Open MPI 4.
#if MPI_VERSION >= 4 || OMPI_MAJOR_VERSION >= 5

static int count(MPI_Group group, const char* tag) {
  int rank, one = 1, sum = 0;
  MPI_Comm comm;
  MPI_Group_rank(group, &rank);
  if (rank == MPI_UNDEFINED) return 0;
  MPI_Comm_create_from_group(group, tag, MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &comm);
  MPI_Allreduce(&one, &sum, 1, MPI_INT, MPI_SUM, comm);
  MPI_Comm_free(&comm);
  return sum;
}

static void list_sets(MPI_Session session) {
  int sets;
  MPI_Session_get_num_psets(session, MPI_INFO_NULL, &sets);
  printf(" sets=");
  for (int index = 0; index < sets; ++index) {
    char name[MPI_MAX_PSET_NAME_LEN];
    int length = sizeof name;
    MPI_Session_get_nth_pset(session, MPI_INFO_NULL, index, &length, name);
    printf("%s,", name);
  }
}

int main(int argc, char** argv) {
  static char line[4096];
  int rank, size;
  MPI_Session session;
  MPI_Group world, group;

  MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
  setvbuf(stdout, line, _IOFBF, sizeof line);  // MPICH has just turned buffering off
  MPI_Group_from_session_pset(session, "mpi://WORLD", &world);
  MPI_Group_rank(world, &rank);
  MPI_Group_size(world, &size);
  MPI_Group_range_incl(world, 1, (int[][3]){{rank % 2, size - 1, 2}}, &group);
  printf("rank=%d alternate=%d", rank, count(group, rank % 2 ? "odd" : "even"));
  MPI_Group_free(&group);
  for (int index = 1; index < argc; ++index) {
    MPI_Group_from_session_pset(session, argv[index], &group);
    printf(" %s=%d", argv[index], count(group, argv[index]));
    MPI_Group_free(&group);
  }
  list_sets(session);
  puts("");
  fflush(stdout);
  MPI_Group_free(&world);
  MPI_Session_finalize(&session);
  return 0;
}

#endif
