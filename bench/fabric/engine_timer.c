// An OpenSM event plugin that logs the routing engine's CPU time. Unlike the log's timestamps, that
// leaves out discovery and MADs, and holds up on a busy machine.

#include <opensm/osm_config.h>
#include <opensm/osm_opensm.h>
#include <opensm/osm_version.h>
#include <time.h>

static osm_log_t* opensm_log;
static struct osm_routing_engine original;  // the engine's callbacks before they were wrapped
static double started;

static double thread_seconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

static int timed_first_step(void* context) {
  started = thread_seconds();
  return original.build_lid_matrices(context);
}

static int timed_last_step(void* context) {
  const int status = original.ucast_build_fwd_tables(context);
  osm_log(opensm_log, OSM_LOG_INFO, "engine CPU seconds %.6f\n", thread_seconds() - started);
  return status;
}

// An engine that leaves a step to OpenSM's default is not timed.
static void report(void* context, osm_epi_event_id_t event, void* data) {
  struct osm_routing_engine* engine = ((osm_opensm_t*)context)->routing_engine_list;
  (void)data;
  if (event != OSM_EVENT_ID_HEAVY_SWEEP_START || !engine || !engine->build_lid_matrices ||
      !engine->ucast_build_fwd_tables || engine->build_lid_matrices == timed_first_step) {
    return;
  }
  original = *engine;
  engine->build_lid_matrices = timed_first_step;
  engine->ucast_build_fwd_tables = timed_last_step;
}

static void* create(osm_opensm_t* osm) {
  opensm_log = &osm->log;
  return osm;
}

static void destroy(void* context) { (void)context; }

osm_event_plugin_t osm_event_plugin = {OSM_VERSION, create, destroy, report};
