// PMI-1 or PMI-2 on the socket that Hydra, srun --mpi=pmi2 or bugle hands down.

#include <boost/algorithm/hex.hpp>

#include "ess/pmi/client.hpp"
#include "ess/pmi/mapping.hpp"
#include "ess/step.hpp"
#include "ess/variables.hpp"
#include "runtime/mca/parameter.hpp"

namespace bugle::ess {
namespace {

const mca::Parameter<int> version{
    "ess_pmi_version", 1, "Which PMI to speak. Only the first carries the status of an abort.",
    mca::Range{1, 2}};

// Bytes travel as hexadecimal, in pieces that each start by saying whether another follows.
class Pieces final : public Exchange {
 public:
  Pieces(int socket, int pmi_version, const Environment& environment, Rank rank)
      : client_(socket, pmi_version, environment), rank_(rank) {}

  pmi::Client& client() { return client_; }

  void barrier() override { client_.fence(); }

  void share(std::uint32_t round, const std::string& bytes) override {
    const auto digits = boost::algorithm::hex(bytes);
    const auto room = client_.max_value_bytes() - 1;
    const auto last_piece = digits.size() / room;
    for (std::size_t piece = 0; piece <= last_piece; ++piece) {
      client_.put(key_of(round, rank_, piece),
                  (piece == last_piece ? last : more) + digits.substr(piece * room, room));
    }
    client_.fence();
  }

  std::string fetch(std::uint32_t round, Rank rank) override {
    std::string digits;
    for (std::size_t piece = 0;; ++piece) {
      const auto value = client_.get(key_of(round, rank, piece)).value_or("");
      if (value.empty()) {
        throw runtime_failure("PMI has no values of rank {}; every rank must call fence", rank);
      }
      digits.append(value, 1);
      if (value.front() == last) return boost::algorithm::unhex(digits);
    }
  }

  void abort(int status, const std::string&) override { client_.abort(status); }

 private:
  static constexpr char more = 'm';
  static constexpr char last = 'z';

  static std::string key_of(std::uint32_t round, Rank rank, std::size_t piece) {
    return fmt::format("bugle-{}-{}-{}", round, rank, piece);
  }

  pmi::Client client_;
  Rank rank_;
};

// Hydra and bugle give the local rank, and Slurm does not.
bool is_slurms(const Environment& environment) {
  return is_in_step(environment) && environment.contains("PMI_JOBID") &&
         (is_task_itself(environment) || !environment.contains("MPI_LOCALRANKID"));
}

Start start(const mca::Settings& settings, const Environment& environment) {
  const auto socket = text::parse_count(value_of(environment, "PMI_FD"));
  if (!socket) throw bad_input("{} is not a descriptor", quote(environment, "PMI_FD"));
  Place place{.rank = read_index(environment, "PMI_RANK", "PMI_SIZE"),
              .size = read_size(environment, "PMI_SIZE"),
              .host = this_host()};
  auto pieces = std::make_unique<Pieces>(*socket, version(settings), environment, place.rank);
  // Slurm's own mapping is wrong for an arbitrary layout.
  if (is_slurms(environment)) {
    auto task = place_in_step(settings, environment);
    if (task.rank != place.rank) throw contradiction(environment, "PMI_RANK", "SLURM_PROCID");
    if (task.size != place.size) {
      throw contradiction(environment, "PMI_SIZE", step_size_variable(environment));
    }
    return {std::move(task), std::move(pieces)};
  }
  place.job = pieces->client().job();
  place.neighbours = pmi::neighbours_in(
      pieces->client().job_attribute("PMI_process_mapping").value_or(""), place.rank, place.size);
  return {std::move(place), std::move(pieces)};
}

mca::Offer<Starter> open(const mca::Settings&, const Context& context) {
  const auto& environment = context.environment;
  if (!environment.contains("PMI_FD")) return mca::Unavailable{"PMI_FD is not set"};
  if (text::parse_count(value_of(environment, "PMI_FD")) && !pmi::has_socket(environment)) {
    return mca::Unavailable{quote(environment, "PMI_FD") + " is not an open socket"};
  }
  if (is_slurms(environment) && is_of_outer_step(environment, value_of(environment, "PMI_JOBID"))) {
    return mca::Unavailable{"PMI_FD is an outer step's"};
  }
  return offer(&start);
}

const mca::Component component{framework, "pmi", 70,
                               "Speaks PMI-1 or PMI-2 to Hydra, srun --mpi=pmi2 or bugle.", &open};

}  // namespace
}  // namespace bugle::ess
