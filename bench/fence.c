// fence pmix|pmi BYTES: every rank publishes so many bytes, joins a fence, and reads those of the
// next rank. Rank 0 prints the microseconds from one empty fence before that to another after it.
#include <pmix.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { kPiece = 1000 };  // PMI-1 has no longer values

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec * 1e6 + (double)time.tv_nsec / 1e3;
}

static void need(bool success, const char* what) {
  if (success) return;
  fprintf(stderr, "%s failed\n", what);
  exit(1);
}

// Letters that differ between ranks and do not compress.
static char* letters(int rank, int bytes) {
  char* text = calloc(bytes + 1, 1);
  srandom(rank + 1);
  for (int at = 0; at < bytes; ++at) text[at] = (char)('a' + random() % 26);
  return text;
}

static void pmix_fence(bool collect) {
  pmix_info_t info = {.key = PMIX_COLLECT_DATA, .value = {.type = PMIX_BOOL, .data.flag = collect}};
  need(PMIx_Fence(NULL, 0, &info, 1) == PMIX_SUCCESS, "fence");
}

static void over_pmix(int bytes) {
  pmix_proc_t self, next;
  pmix_value_t* value;

  need(PMIx_Init(&self, NULL, 0) == PMIX_SUCCESS, "init");
  next = self;
  next.rank = PMIX_RANK_WILDCARD;
  need(PMIx_Get(&next, PMIX_JOB_SIZE, NULL, 0, &value) == PMIX_SUCCESS, "size");
  next.rank = (self.rank + 1) % value->data.uint32;
  pmix_value_t own = {.type = PMIX_BYTE_OBJECT, .data.bo = {letters((int)self.rank, bytes), bytes}};
  char* expected = letters((int)next.rank, bytes);

  pmix_fence(false);
  double start = now();
  need(PMIx_Put(PMIX_GLOBAL, "card", &own) == PMIX_SUCCESS && PMIx_Commit() == PMIX_SUCCESS, "put");
  pmix_fence(true);
  need(PMIx_Get(&next, "card", NULL, 0, &value) == PMIX_SUCCESS &&
           memcmp(value->data.bo.bytes, expected, bytes) == 0,
       "get");
  pmix_fence(false);
  if (self.rank == 0) printf("microseconds=%f\n", now() - start);
  free(expected);
  PMIx_Finalize(NULL, 0);
}

static int number_in(const char* variable) {
  const char* text = getenv(variable);
  need(text != NULL, variable);
  return atoi(text);
}

// What follows `word` in the next reply.
static char* reply(FILE* server, const char* word) {
  static char line[2 * kPiece];
  need(fgets(line, sizeof line, server) != NULL && strstr(line, word) != NULL, word);
  return strtok(strstr(line, word) + strlen(word), " \n");
}

static void pmi_fence(FILE* server) {
  dprintf(fileno(server), "cmd=barrier_in\n");
  reply(server, "barrier_out");
}

static void over_pmi(int bytes) {
  int fd = number_in("PMI_FD"), rank = number_in("PMI_RANK");
  int next = (rank + 1) % number_in("PMI_SIZE");
  FILE* server = fdopen(fd, "r");
  char *own = letters(rank, bytes), *expected = letters(next, bytes);

  dprintf(fd, "cmd=init pmi_version=1 pmi_subversion=1\n");
  reply(server, "rc=0");
  dprintf(fd, "cmd=get_my_kvsname\n");
  char* job = strdup(reply(server, "kvsname="));

  pmi_fence(server);
  double start = now();
  for (int at = 0; at < bytes; at += kPiece) {
    dprintf(fd, "cmd=put kvsname=%s key=%d-%d value=%.*s\n", job, rank, at, kPiece, own + at);
    reply(server, "rc=0");
  }
  pmi_fence(server);
  for (int at = 0; at < bytes; at += kPiece) {
    dprintf(fd, "cmd=get kvsname=%s key=%d-%d\n", job, next, at);
    need(strncmp(reply(server, "value="), expected + at, kPiece) == 0, "get");
  }
  pmi_fence(server);
  if (rank == 0) printf("microseconds=%f\n", now() - start);
  dprintf(fd, "cmd=finalize\n");
  reply(server, "finalize_ack");
  free(job);
  free(expected);
  free(own);
}

int main(int argc, char** argv) {
  need(argc == 3, "usage");
  (strcmp(argv[1], "pmix") == 0 ? over_pmix : over_pmi)(atoi(argv[2]));
  return 0;
}
