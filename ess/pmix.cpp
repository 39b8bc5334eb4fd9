// A client of the PMIx server in bugle, Open MPI's mpirun or srun --mpi=pmix.

#include <pmix.h>

#include <algorithm>
#include <cstring>

#include "ess/pmi/client.hpp"
#include "ess/step.hpp"
#include "ess/variables.hpp"
#include "runtime/text/words.hpp"

namespace bugle::ess {
namespace {

void check(pmix_status_t status, std::string_view action) {
  if (status == PMIX_SUCCESS) return;
  throw runtime_failure("PMIx cannot {}: {}", action, ::PMIx_Error_string(status));
}

struct Release {
  void operator()(pmix_value_t* value) const { PMIX_VALUE_RELEASE(value); }
};

class Client final : public Exchange {
 public:
  explicit Client(const Environment& environment) {
    const auto status = ::PMIx_Init(&self_, nullptr, 0);
    if (status == PMIX_SUCCESS) return;
    throw runtime_failure(
        "the PMIx server of {} does not answer ({}); if that job has ended, unset PMIX_*",
        quote(environment, "PMIX_NAMESPACE"), ::PMIx_Error_string(status));
  }
  Client(const Client&) = delete;
  ~Client() override { ::PMIx_Finalize(nullptr, 0); }

  Place place() const {
    Place place{.job = self_.nspace,
                .rank = self_.rank,
                .size = get(PMIX_RANK_WILDCARD, PMIX_JOB_SIZE, PMIX_UINT32)->data.uint32,
                .host = host_of(self_.rank),
                .host_of = [this](Rank rank) { return host_of(rank); },
                .node_rank = get(self_.rank, PMIX_NODE_RANK, PMIX_UINT16)->data.uint16};
    const auto peers = get(PMIX_RANK_WILDCARD, PMIX_LOCAL_PEERS, PMIX_STRING);
    for (const auto& word : text::split(peers->data.string, ",")) {
      if (const auto rank = text::parse_count(word)) place.neighbours.push_back(*rank);
    }
    std::ranges::sort(place.neighbours);
    return place;
  }

  void barrier() override { check(::PMIx_Fence(nullptr, 0, nullptr, 0), "complete a barrier"); }

  void share(std::uint32_t round, const std::string& bytes) override {
    auto marked = mark + bytes;
    pmix_value_t value{.type = PMIX_BYTE_OBJECT, .data = {.bo = {marked.data(), marked.size()}}};
    check(::PMIx_Put(PMIX_GLOBAL, key_of(round).c_str(), &value), "store values");
    check(::PMIx_Commit(), "publish values");
    const pmix_info_t collect{PMIX_COLLECT_DATA, 0, {PMIX_BOOL, {.flag = true}}};
    check(::PMIx_Fence(nullptr, 0, &collect, 1), "complete a fence");
  }

  std::string fetch(std::uint32_t round, Rank rank) override {
    const auto value = get(rank, key_of(round).c_str(), PMIX_BYTE_OBJECT);
    return std::string(std::string_view(value->data.bo.bytes, value->data.bo.size).substr(1));
  }

  void abort(int status, const std::string& message) override {
    ::PMIx_Abort(status, message.c_str(), nullptr, 0);
  }

 private:
  static constexpr char mark = '.';  // so that no value is empty, which PMIx takes for none

  static std::string key_of(std::uint32_t round) { return fmt::format("bugle.{}", round); }

  std::string host_of(Rank rank) const {
    return get(rank, PMIX_HOSTNAME, PMIX_STRING)->data.string;
  }

  std::unique_ptr<pmix_value_t, Release> get(Rank rank, const char* key,
                                             pmix_data_type_t type) const {
    auto process = self_;
    process.rank = rank;
    pmix_value_t* found = nullptr;
    const auto status = ::PMIx_Get(&process, key, nullptr, 0, &found);
    std::unique_ptr<pmix_value_t, Release> value(found);
    check(status == PMIX_SUCCESS && value->type != type ? PMIX_ERR_TYPE_MISMATCH : status,
          fmt::format("get {}", key));
    return value;
  }

  pmix_proc_t self_{};
};

bool is_slurms(const Environment& environment) {
  return value_of(environment, "PMIX_NAMESPACE").starts_with("slurm.pmix.");
}

Start start(const mca::Settings& settings, const Environment& environment) {
  if (!text::parse_count(required(environment, "PMIX_RANK"))) {
    throw bad_input("{} is not a rank", quote(environment, "PMIX_RANK"));
  }
  auto client = std::make_unique<Client>(environment);
  // Slurm's plugin misplaces the ranks of an arbitrary layout.
  auto place = is_slurms(environment) ? place_in_step(settings, environment) : client->place();
  return {std::move(place), std::move(client)};
}

// Starters pass on the variables of the job that they themselves run in.
bool is_inherited(const Environment& environment) {
  if (environment.contains("HYDI_CONTROL_FD") && pmi::has_socket(environment)) return true;
  return is_slurms(environment)
             ? is_of_outer_step(environment, value_of(environment, "PMIX_NAMESPACE"))
             : is_task_itself(environment);
}

mca::Offer<Starter> open(const mca::Settings&, const Context& context) {
  const auto& environment = context.environment;
  if (!environment.contains("PMIX_NAMESPACE")) return mca::Unavailable{"PMIX_NAMESPACE is not set"};
  if (is_inherited(environment)) return mca::Unavailable{"PMIX_NAMESPACE is an outer job's"};
  return offer(&start);
}

const mca::Component component{framework, "pmix", 80,
                               "Asks the PMIx server of bugle, mpirun or srun --mpi=pmix.", &open};

}  // namespace
}  // namespace bugle::ess
