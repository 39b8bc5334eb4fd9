#include "ess/variables.hpp"

#include <fmt/format.h>

#include "runtime/job/ids.hpp"
#include "runtime/os/host_name.hpp"
#include "runtime/text/words.hpp"

namespace bugle::ess {
namespace {

constexpr std::string_view remedy = "correct it, or unset what an earlier job left behind";

std::uint32_t read_number(const Environment& environment, std::string_view name,
                          std::uint32_t least) {
  const auto number = text::parse_count(text::trim(required(environment, name)));
  if (number && *number >= least && *number <= max_ranks) return *number;
  throw bad_input("{} is not a number from {} to {}; {}", quote(environment, name), least,
                  max_ranks, remedy);
}

}  // namespace

const std::string& required(const Environment& environment, std::string_view name) {
  const auto found = environment.find(name);
  if (found != environment.end()) return found->second;
  throw bad_input("{} is not set, although other variables of its kind are; set all or none", name);
}

std::uint32_t read_size(const Environment& environment, std::string_view name) {
  return read_number(environment, name, 1);
}

std::uint32_t read_index(const Environment& environment, std::string_view name,
                         std::string_view size_name) {
  const auto index = read_number(environment, name, 0);
  if (index < read_size(environment, size_name)) return index;
  throw contradiction(environment, name, size_name);
}

std::string quote(const Environment& environment, std::string_view name) {
  return fmt::format("{}={:?}", name, value_of(environment, name).substr(0, 80));
}

Error contradiction(const Environment& environment, std::string_view name, std::string_view other) {
  return bad_input("{} contradicts {}; {}", quote(environment, name), quote(environment, other),
                   remedy);
}

std::string_view sign_of_launcher(const Environment& environment) {
  for (const auto* size : {"BUGLE_SIZE", "OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "MPI_LOCALNRANKS",
                           "MV2_COMM_WORLD_SIZE", "FLUX_JOB_SIZE", "JSM_NAMESPACE_SIZE"}) {
    if (environment.contains(size) && value_of(environment, size) != "1") return size;
  }
  for (const auto* rank : {"BUGLE_RANK", "OMPI_COMM_WORLD_RANK", "PMI_RANK", "PMIX_RANK",
                           "PALS_RANKID", "ALPS_APP_PE"}) {
    if (environment.contains(rank) && value_of(environment, rank) != "0") return rank;
  }
  return environment.contains("PMI_PORT") ? "PMI_PORT" : "";
}

std::string this_host() { return os::host_name(); }

}  // namespace bugle::ess
