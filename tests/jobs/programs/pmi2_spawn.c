// Through Slurm's PMI-2 library: publishes a name, and spawns the program that the first argument
// names, once with the key "host" set to the second and twice more with it set to the third.
#include <slurm/pmi2.h>
#include <stdio.h>
#include <unistd.h>

enum { kText = 256 };

static void be_child(int rank, int size, int app, const char* argument) {
  char job[kText], host[kText], gift[kText] = "", port[kText] = "";
  int length;
  PMI2_Job_GetId(job, kText);
  PMI2_KVS_Get(job, PMI2_ID_NULL, "gift", gift, kText, &length);
  PMI2_Nameserv_lookup("ocean", NULL, port, kText);
  PMI2_KVS_Fence();
  gethostname(host, kText);
  printf("rank=%d size=%d app=%d host=%s argument=%s gift=%s port=%s job=%s\n", rank, size, app,
         host, argument, gift, port, job);
}

static void be_parent(char** argv) {
  const MPID_Info gift = {.key = "gift", .value = "pearl"};
  const MPID_Info hosts[] = {{.key = "host", .value = argv[2]}, {.key = "host", .value = argv[3]}};
  char job[kText] = "", port[kText];
  int errors[3];
  PMI2_Nameserv_publish("ocean", NULL, "harbour");
  const int failed =
      PMI2_Job_Spawn(2, (const char*[]){argv[1], argv[1]}, (int[]){1, 1},
                     (const char**[]){(const char*[]){"first"}, (const char*[]){"a;b"}},
                     (int[]){1, 2}, (int[]){1, 1}, (const MPID_Info*[]){&hosts[0], &hosts[1]}, 1,
                     (const MPID_Info*[]){&gift}, job, kText, errors);
  printf("spawn %s\n", failed ? "failed" : job);
  fflush(stdout);
  while (getchar() != EOF) continue;
  PMI2_Nameserv_unpublish("ocean", NULL);
  printf("the name is %s\n", PMI2_Nameserv_lookup("ocean", NULL, port, kText) ? "gone" : "there");
}

int main(int argc, char** argv) {
  int spawned, size, rank, app;
  if (PMI2_Init(&spawned, &size, &rank, &app) != PMI2_SUCCESS) return 1;
  if (argc != (spawned ? 2 : 4)) return 2;
  if (spawned) be_child(rank, size, app, argv[1]);
  if (!spawned) be_parent(argv);
  return PMI2_Finalize();
}
