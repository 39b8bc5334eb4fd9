// Rank 0 waits in one function and the others in another, until SIGUSR1.
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void leave(int signal) { _exit(signal != SIGUSR1); }

static void wait_alone(void) {
  for (;;) pause();
}

static void wait_with_the_rest(void) {
  for (;;) pause();
}

int main(void) {
  const char* rank = getenv("BUGLE_RANK");
  signal(SIGUSR1, leave);
  if (rank == NULL || write(STDOUT_FILENO, "ready\n", 6) < 0) return 1;
  if (strcmp(rank, "0") == 0) wait_alone();
  wait_with_the_rest();
}
