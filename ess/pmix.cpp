// A client of the PMIx server in bugle, Open MPI's mpirun or srun --mpi=pmix.

#include <pmix.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <future>
#include <span>

#include "ess/pmi/client.hpp"
#include "ess/step.hpp"
#include "ess/variables.hpp"
#include "runtime/job/departures.hpp"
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

  void barrier() override { fence({}); }

  void share(std::uint32_t round, const std::string& bytes) override {
    auto marked = mark + bytes;
    pmix_value_t value{.type = PMIX_BYTE_OBJECT, .data = {.bo = {marked.data(), marked.size()}}};
    check(::PMIx_Put(PMIX_GLOBAL, key_of(round).c_str(), &value), "store values");
    check(::PMIx_Commit(), "publish values");
    const pmix_info_t collect{PMIX_COLLECT_DATA, 0, {PMIX_BOOL, {.flag = true}}};
    fence({&collect, 1});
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

  // Bugle's daemon cannot see a fence that waits for a rank of its own host, and must be asked.
  void fence(std::span<const pmix_info_t> directives) const {
    using namespace std::chrono_literals;
    using Outcome = std::promise<pmix_status_t>;
    auto promise = std::make_unique<Outcome>();
    auto outcome = promise->get_future();
    const auto on_done = [](pmix_status_t status, void* context) {
      std::unique_ptr<Outcome>(static_cast<Outcome*>(context))->set_value(status);
    };
    const auto status =
        ::PMIx_Fence_nb(nullptr, 0, directives.data(), directives.size(), on_done, promise.get());
    if (status == PMIX_OPERATION_SUCCEEDED) return;
    check(status, "begin a fence");
    std::ignore = promise.release();
    while (outcome.wait_for(1s) != std::future_status::ready) {
      const auto gone = departed_neighbour();
      if (gone && outcome.wait_for(0s) != std::future_status::ready)
        throw runtime_failure("{}", waits_in_vain_for(*gone));
    }
    const auto result = outcome.get();
    if (result == PMIX_ERR_PARTIAL_SUCCESS) {
      throw runtime_failure("a rank of this host ended while others waited for it at a fence");
    }
    check(result, "complete a fence");
  }

  std::optional<Rank> departed_neighbour() const {
    if (!std::string_view(self_.nspace).starts_with(job_name_prefix)) return std::nullopt;
    auto key = std::string(departure_query) + self_.nspace;
    std::array<char*, 2> keys{key.data(), nullptr};
    pmix_query_t query{keys.data(), nullptr, 0};
    pmix_info_t* results = nullptr;
    std::size_t count = 0;
    if (::PMIx_Query_info(&query, 1, &results, &count) != PMIX_SUCCESS) return std::nullopt;
    const std::unique_ptr<pmix_info_t, decltype(&std::free)> owned(results, &std::free);
    return count == 1 && results->key == key ? std::optional(results->value.data.rank)
                                             : std::nullopt;
  }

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
