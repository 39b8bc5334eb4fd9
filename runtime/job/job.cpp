#include "runtime/job/job.hpp"

#include <numeric>

namespace bugle {

Environment user_environment(const Programs& programs, const App& app, const Environment& login) {
  Environment result = app.variables;
  if (app.inherits_environment) {
    result.insert(programs.environment.begin(), programs.environment.end());
  }
  for (const auto& entry : login) {
    if (app.inherits_environment || belongs_to_login(entry.first)) result.insert(entry);
  }
  return result;
}

std::uint32_t size_of(const Job& job) {
  return std::reduce(job.app_sizes.begin(), job.app_sizes.end());
}

std::set<std::string> process_sets_of(const Job& job) {
  std::set<std::string> names;
  for (const auto& app : job.programs.apps) names.insert(app.process_set);
  names.erase("");
  return names;
}

}  // namespace bugle
