// Stands in for Catamount: five ranks on the nodes 7, 3, 7, 7 and 3.

#include <stdlib.h>

typedef struct {
  int nid;
  int pid;
} cnos_nidpid_map_t;

static cnos_nidpid_map_t processes[] = {{7, 100}, {3, 100}, {7, 101}, {7, 102}, {3, 101}};

int cnos_get_rank(void) { return atoi(getenv("CNOS_RANK")); }

int cnos_get_size(void) { return sizeof processes / sizeof *processes; }

int cnos_get_nidpid_map(cnos_nidpid_map_t** map) {
  *map = processes;
  return getenv("CNOS_BROKEN") ? -1 : cnos_get_size();
}
