// Reads a key of every rank through PMIx. The argument says what comes between put and get:
// "collect", a fence that brings the data; "barrier", a fence that does not; or "nothing".
// A second argument names a FIFO, which it opens before it finalizes.
#include <fcntl.h>
#include <pmix.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static pmix_proc_t self;

static void check(pmix_status_t status, const char* what) {
  if (status == PMIX_SUCCESS) return;
  fprintf(stderr, "%s: %s\n", what, PMIx_Error_string(status));
  exit(1);
}

static pmix_value_t* get(pmix_rank_t rank, const char* key) {
  pmix_proc_t owner = self;
  pmix_value_t* value = NULL;
  owner.rank = rank;
  check(PMIx_Get(&owner, key, NULL, 0, &value), key);
  return value;
}

// Whether the server gave the key at start-up.
static bool given(pmix_rank_t rank, const char* key) {
  pmix_info_t optional = {.key = PMIX_OPTIONAL, .value = {.type = PMIX_BOOL, .data.flag = true}};
  pmix_proc_t owner = self;
  pmix_value_t* value = NULL;
  owner.rank = rank;
  return PMIx_Get(&owner, key, &optional, 1, &value) == PMIX_SUCCESS;
}

static void fence(bool collect) {
  pmix_info_t info = {.key = PMIX_COLLECT_DATA, .value = {.type = PMIX_BOOL, .data.flag = collect}};
  check(PMIx_Fence(NULL, 0, &info, 1), "fence");
}

int main(int argc, char** argv) {
  const char* between = argc > 1 ? argv[1] : "collect";
  unsigned right = 0;

  check(PMIx_Init(&self, NULL, 0), "init");
  unsigned size = get(PMIX_RANK_WILDCARD, PMIX_JOB_SIZE)->data.uint32;
  pmix_value_t square = {.type = PMIX_UINT32, .data.uint32 = self.rank * self.rank};
  check(PMIx_Put(PMIX_GLOBAL, "square", &square), "put");
  check(PMIx_Commit(), "commit");
  if (strcmp(between, "nothing") != 0) fence(strcmp(between, "collect") == 0);
  for (unsigned rank = 0; rank < size; ++rank) {
    right += get(rank, "square")->data.uint32 == rank * rank;
  }

  bool topology = given(PMIX_RANK_WILDCARD, PMIX_HWLOC_SHMEM_FILE) ||
                  given(PMIX_RANK_WILDCARD, PMIX_HWLOC_XML_V2);
  printf("rank=%u right=%u job=%s peers=%s local_rank=%u topology=%d\n", self.rank, right,
         self.nspace, get(PMIX_RANK_WILDCARD, PMIX_LOCAL_PEERS)->data.string,
         get(self.rank, PMIX_LOCAL_RANK)->data.uint16, topology);
  fence(false);
  if (argc > 2) {
    printf("pid=%d\n", getpid());
    fflush(stdout);
    close(open(argv[2], O_RDONLY));
  }
  check(PMIx_Finalize(NULL, 0), "finalize");
  return 0;
}
