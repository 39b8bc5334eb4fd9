// Exchanges keys and attributes through Slurm's PMI-2 library. With an argument, rank 1 aborts.
#include <slurm/pmi2.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void check(int succeeded, const char* what) {
  if (succeeded) return;
  fprintf(stderr, "%s failed\n", what);
  exit(1);
}

#define CHECK(call) check((call) == PMI2_SUCCESS, #call)

struct Entry {
  char key[PMI2_MAX_KEYLEN], value[PMI2_MAX_VALLEN];
};

// The value holds the protocol's own separators.
static struct Entry entry_of(int rank, int round) {
  struct Entry entry;
  snprintf(entry.key, sizeof entry.key, "key-%d-%d", round, rank);
  snprintf(entry.value, sizeof entry.value, "a;b=%d; round %d", rank, round);
  return entry;
}

// The number of ranks whose value came back right.
static int exchange(const char* job, int rank, int size, int round) {
  int right = 0, length;
  char value[PMI2_MAX_VALLEN];
  struct Entry entry = entry_of(rank, round);

  CHECK(PMI2_KVS_Put(entry.key, entry.value));
  CHECK(PMI2_KVS_Fence());
  for (int other = 0; other < size; ++other) {
    entry = entry_of(other, round);
    CHECK(PMI2_KVS_Get(job, PMI2_ID_NULL, entry.key, value, sizeof value, &length));
    right += strcmp(value, entry.value) == 0;
  }
  return right;
}

int main(int argc, char** argv) {
  int spawned, size, rank, app, found;
  char job[256], host[256], mapping[PMI2_MAX_VALLEN], leader[PMI2_MAX_VALLEN];
  (void)argv;

  CHECK(PMI2_Init(&spawned, &size, &rank, &app));
  CHECK(PMI2_Job_GetId(job, sizeof job));
  if (argc > 1 && rank == 1) PMI2_Abort(1, "gave up");
  int right = exchange(job, rank, size, 0) + exchange(job, rank, size, 1);

  CHECK(PMI2_Info_GetJobAttr("no-such-attribute", mapping, sizeof mapping, &found));
  check(!found, "missing an unknown attribute");
  CHECK(PMI2_Info_GetJobAttr("PMI_process_mapping", mapping, sizeof mapping, &found));
  check(found, "finding the mapping");

  const char* local_rank = getenv("MPI_LOCALRANKID");
  gethostname(host, sizeof host);
  if (local_rank && strcmp(local_rank, "0") == 0) CHECK(PMI2_Info_PutNodeAttr("leader", host));
  CHECK(PMI2_Info_GetNodeAttr("leader", leader, sizeof leader, &found, 1));

  printf("rank=%d size=%d app=%d right=%d leader=%s mapping=%s\n", rank, size, app, right, leader,
         mapping);
  CHECK(PMI2_Finalize());
  return 0;
}
