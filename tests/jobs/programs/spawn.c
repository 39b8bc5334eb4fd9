// Spawns copies of itself and merges with them; every process then says what it sees.
//
//   spawn DEED COUNT [KEY=VALUE]... [+ COUNT [KEY=VALUE]...]...
//
// The keys are MPI's, and "program". The deed is "greet", or one of those that are named below.
#include <fcntl.h>
#include <mpi.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { kMostApps = 4, kRepeats = 8 };

struct Order {
  int apps, counts[kMostApps];
  char* programs[kMostApps];
  MPI_Info infos[kMostApps];
};

static char* deed;

static int asked(const char* name) { return strcmp(deed, name) == 0; }

static struct Order parse(char* self, char** words) {
  struct Order order = {0};
  for (; *words != NULL; ++order.apps, words += *words != NULL) {
    order.counts[order.apps] = (int)strtol(*words++, NULL, 10);
    order.programs[order.apps] = self;
    MPI_Info_create(&order.infos[order.apps]);
    for (; *words != NULL && strcmp(*words, "+") != 0; ++words) {
      char* value = *words;
      const char* key = strsep(&value, "=");
      if (strcmp(key, "program") == 0) {
        order.programs[order.apps] = value;
      } else {
        MPI_Info_set(order.infos[order.apps], key, value);
      }
    }
  }
  return order;
}

static int spawn(struct Order* order, char* their_deed, MPI_Comm* children) {
  char* words[] = {their_deed, "two words", "a=b;c", NULL};
  char** all_words[kMostApps] = {words, words, words, words};
  if (order->apps == 1) {
    return MPI_Comm_spawn(order->programs[0], words, order->counts[0], order->infos[0], 0,
                          MPI_COMM_WORLD, children, MPI_ERRCODES_IGNORE);
  }
  return MPI_Comm_spawn_multiple(order->apps, order->programs, all_words, order->counts,
                                 order->infos, 0, MPI_COMM_WORLD, children, MPI_ERRCODES_IGNORE);
}

static int attribute(int key) {
  int *value, found;
  MPI_Comm_get_attr(MPI_COMM_WORLD, key, &value, &found);
  return found ? *value : -1;
}

static void greet(MPI_Comm others, int is_child) {
  int rank, size, sum;
  char host[256], folder[4096];
  const char* word = getenv("WORD");
  MPI_Comm all;
  MPI_Intercomm_merge(others, is_child, &all);
  MPI_Comm_rank(all, &rank);
  MPI_Comm_size(all, &size);
  MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, all);
  gethostname(host, sizeof host);
  printf("rank=%d role=%s size=%d sum=%d host=%s app=%d universe=%d folder=%s word=%s\n", rank,
         is_child ? "child" : "parent", size, sum, host, attribute(MPI_APPNUM),
         attribute(MPI_UNIVERSE_SIZE), getcwd(folder, sizeof folder), word ? word : "");
  fflush(stdout);
  MPI_Comm_free(&all);
}

static void be_parent(struct Order order, char* their_deed) {
  MPI_Comm children;
  MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
  if (spawn(&order, their_deed, &children) != MPI_SUCCESS) {
    puts("refused");
    return;
  }
  MPI_Comm_set_errhandler(children, MPI_ERRORS_ARE_FATAL);
  greet(children, 0);
  MPI_Comm_disconnect(&children);
}

static void linger(void) {
  close(open("gate", O_RDONLY));
  puts("late");
  fputs("later\n", stderr);
}

static int be_child(MPI_Comm parents, char** argv) {
  int rank;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  if (strcmp(argv[2], "two words") != 0 || strcmp(argv[3], "a=b;c") != 0) return 99;
  greet(parents, 1);
  if (rank == 1 && asked("abort")) MPI_Abort(MPI_COMM_WORLD, 42);
  if (rank == 1 && asked("crash")) raise(SIGSEGV);
  if (asked("hang")) pause();
  MPI_Comm_disconnect(&parents);
  if (asked("nest")) be_parent(parse(argv[0], (char*[]){"1", NULL}), "greet");
  MPI_Finalize();
  if (asked("linger")) linger();
  return rank == 1 && asked("exit") ? 7 : 0;
}

int main(int argc, char** argv) {
  MPI_Comm parents;
  MPI_Init(&argc, &argv);
  deed = argv[1];
  MPI_Comm_get_parent(&parents);
  if (parents != MPI_COMM_NULL) return be_child(parents, argv);
  const struct Order order = parse(argv[0], argv + 2);
  for (int turn = asked("repeat") ? kRepeats : 1; turn > 0; --turn) be_parent(order, deed);
  if (asked("retry")) be_parent(parse(argv[0], (char*[]){"1", NULL}), deed);
  MPI_Finalize();
  printf("left %d\n", getpid());
  return 0;
}
