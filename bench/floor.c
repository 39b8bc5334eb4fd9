// floor COUNT PROGRAM [ARGUMENT...]: the least that a launcher does. It starts the program so many
// times, and waits. A first argument "node%" becomes node1, node2 and so on.
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>

extern char** environ;

int main(int argc, char** argv) {
  char host[32];
  int status, failed = 0;

  if (argc > 3 && strcmp(argv[3], "node%") == 0) argv[3] = host;
  for (int number = 1; number <= atoi(argv[1]); ++number) {
    snprintf(host, sizeof host, "node%d", number);
    failed |= posix_spawnp(NULL, argv[2], NULL, NULL, argv + 2, environ) != 0;
  }
  while (wait(&status) > 0) failed |= status != 0;
  return failed;
}
