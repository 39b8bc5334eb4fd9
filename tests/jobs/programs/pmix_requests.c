// Makes PMIx's rarer requests, and prints how each was answered.
#include <pmix.h>
#include <stdio.h>

static pmix_info_t* results;
static size_t count;

static void say(const char* request, pmix_status_t status) {
  printf(" %s=%s", request, status == PMIX_SUCCESS ? "served" : "refused");
}

static pmix_status_t query(char* key) {
  pmix_query_t question = {.keys = (char*[]){key, NULL}};
  return PMIx_Query_info(&question, 1, &results, &count);
}

static pmix_info_t flag(const char* key) {
  pmix_info_t info = {.value = {.type = PMIX_BOOL, .data.flag = true}};
  PMIX_LOAD_KEY(info.key, key);
  return info;
}

static void form_group(const char* name, const pmix_proc_t* everyone) {
  const pmix_info_t wish = flag(PMIX_GROUP_ASSIGN_CONTEXT_ID);
  say(name, PMIx_Group_construct(name, everyone, 1, &wish, 1, &results, &count));
  for (size_t index = 0; index < count; ++index) {
    if (PMIX_CHECK_KEY(&results[index], PMIX_GROUP_CONTEXT_ID)) {
      printf(" %s_id=%zu", name, results[index].value.data.size);
    }
  }
}

static void ask_for_the_unserved(const pmix_proc_t* self) {
  pmix_info_t odd = flag("no.such.key");
  pmix_byte_object_t credential = {.bytes = "word", .size = 4};
  say("odd_query", query("no.such.key"));
  say("allocation", PMIx_Allocation_request(PMIX_ALLOC_NEW, &odd, 1, &results, &count));
  say("control", PMIx_Job_control(self, 1, &odd, 1, &results, &count));
  say("credential", PMIx_Validate_credential(&credential, NULL, 0, &results, &count));
}

int main(int argc, char** argv) {
  pmix_proc_t self;
  if (argc != 2 || PMIx_Init(&self, NULL, 0) != PMIX_SUCCESS) return 1;
  pmix_proc_t everyone = self;
  everyone.rank = PMIX_RANK_WILDCARD;
  printf("rank=%u", self.rank);
  if (strcmp(argv[1], "unserved") == 0) {
    ask_for_the_unserved(&self);
  } else {
    say("sets", query(PMIX_QUERY_NUM_PSETS));
    form_group("first", &everyone);
    form_group("second", &everyone);
    say("parting", PMIx_Group_destruct("first", NULL, 0));
  }
  puts("");
  return PMIx_Finalize(NULL, 0) != PMIX_SUCCESS;
}
