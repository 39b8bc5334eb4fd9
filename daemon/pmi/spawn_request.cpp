#include "daemon/pmi/spawn_request.hpp"

#include "runtime/error.hpp"
#include "runtime/text/words.hpp"

namespace bugle::pmi {
namespace {

constexpr std::size_t max_programs = 4096;

std::vector<std::string> list_in(const Request& request, const char* stem, std::size_t first) {
  std::vector<std::string> items;
  for (auto at = first; request.has(stem + std::to_string(at)); ++at) {
    items.push_back(request[stem + std::to_string(at)]);
  }
  return items;
}

Environment pairs_in(const Request& request, const char* key_stem, const char* value_stem) {
  Environment pairs;
  std::size_t at = 0;
  for (const auto& key : list_in(request, key_stem, 0)) {
    pairs[key] = request[value_stem + std::to_string(at++)];
  }
  return pairs;
}

}  // namespace

void add_to_spawn(wire::Spawn& spawn, const Request& request, const SpawnFields& fields) {
  if (spawn.preset_keys.empty()) {
    spawn.preset_keys = pairs_in(request, fields.preset_key, fields.preset_value);
  }
  // MPICH passes the parent's port this way, and then accepts on it.
  spawn.awaits_children = spawn.preset_keys.contains("PARENT_ROOT_PORT_NAME");
  if (!request.has(fields.program)) return;
  if (spawn.programs.size() == max_programs) {
    throw runtime_failure("a spawn has more than {} programs", max_programs);
  }
  auto argv = list_in(request, fields.argument, fields.first_argument);
  argv.insert(argv.begin(), request[fields.program]);
  spawn.programs.push_back({std::move(argv),
                            text::parse_count(request[fields.ranks]).value_or(0),
                            pairs_in(request, fields.info_key, fields.info_value),
                            {}});
}

}  // namespace bugle::pmi
