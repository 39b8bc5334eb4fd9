// What is common to all components. A rank's values travel as one parcel for each fence, so keys
// and values behave alike whatever the starter allows in its own.

#include "ess/member.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <map>
#include <utility>

#include "ess/packing.hpp"
#include "ess/starter.hpp"

namespace bugle::ess {
namespace {

constexpr std::size_t max_parcel_bytes = std::size_t{16} << 20;

Identity identity_of(const Place& place) {
  const auto& ranks = place.neighbours;
  const auto seat =
      ranks.empty()
          ? *place.seat
          : Place::Seat{
                static_cast<std::uint32_t>(std::ranges::find(ranks, place.rank) - ranks.begin()),
                static_cast<std::uint32_t>(ranks.size())};
  return {place.job,       place.rank,      place.size,
          seat.local_rank, seat.local_size, place.node_rank.value_or(seat.local_rank)};
}

class Joined final : public Member {
 public:
  Joined(std::string component, Start start)
      : component_(std::move(component)),
        place_(std::move(start.place)),
        exchange_(std::move(start.exchange)) {
    if (place_.size > 1) exchange_->meet();
    if (!place_.host_of) share(place_.host);
    first_round_of_values_ = rounds_;
    if (place_.neighbours.empty()) find_neighbours();
    identity_ = identity_of(place_);
  }

  const std::string& component() const override { return component_; }
  const Identity& identity() const override { return identity_; }
  const std::vector<Rank>& neighbours() const override { return place_.neighbours; }

  std::string host_of(Rank rank) override {
    require_member(rank);
    if (rank == place_.rank) return place_.host;
    return place_.host_of ? place_.host_of(rank) : exchange_->fetch(0, rank);
  }

  bool is_local(Rank rank) override {
    require_member(rank);
    return std::ranges::binary_search(place_.neighbours, rank);
  }

  void put(const std::string& key, const std::string& value) override {
    if (parcel_.size() + key.size() + value.size() + 2 * packed_number_bytes > max_parcel_bytes) {
      throw bad_input("a rank can put {} MiB between two fences; fence sooner, or put less",
                      max_parcel_bytes >> 20);
    }
    pack(parcel_, key);
    pack(parcel_, value);
  }

  void fence() override {
    share(parcel_);
    peers_[place_.rank].open(std::exchange(parcel_, {}));
  }

  std::optional<std::string> get(Rank rank, const std::string& key) override {
    require_member(rank);
    auto& peer = peers_[rank];
    while (first_round_of_values_ + peer.parcels < rounds_) {
      peer.open(exchange_->fetch(first_round_of_values_ + peer.parcels, rank));
    }
    const auto found = peer.values.find(key);
    return found == peer.values.end() ? std::nullopt : std::optional(found->second);
  }

  void barrier() override {
    if (place_.size > 1) exchange_->barrier();
  }

  [[noreturn]] void abort(int status, const std::string& message) override {
    std::fflush(nullptr);
    std::fprintf(stderr, "bugle: rank %u on %s aborted the job with status %d%s%s\n", place_.rank,
                 place_.host.c_str(), status, message.empty() ? "" : ": ", message.c_str());
    try {
      if (place_.size > 1) exchange_->abort(status, message);
    } catch (const std::exception& failure) {
      std::fprintf(stderr, "bugle: %s\n", failure.what());
    }
    ::_exit(status);
  }

 private:
  struct Peer {
    void open(std::string_view parcel) {
      while (!parcel.empty()) {
        auto& value = values[std::string(unpack(parcel))];
        value = unpack(parcel);
      }
      ++parcels;
    }

    std::map<std::string, std::string> values;
    std::uint32_t parcels = 0;
  };

  void share(const std::string& bytes) {
    if (place_.size > 1) exchange_->share(rounds_, bytes);
    ++rounds_;
  }

  void find_neighbours() {
    for (Rank rank = 0; rank < place_.size; ++rank) {
      if (host_of(rank) == place_.host) place_.neighbours.push_back(rank);
    }
    if (place_.seat) require_seat(*place_.seat, identity_of(place_));
  }

  void require_seat(const Place::Seat& told, const Identity& found) const {
    if (told.local_rank == found.local_rank && told.local_size == found.local_size) return;
    throw bad_input(
        "rank {} is number {} of the {} on {}, but BUGLE_LOCAL_RANK and BUGLE_LOCAL_SIZE say {} of "
        "{}; correct or unset them",
        found.rank, found.local_rank, found.local_size, place_.host, told.local_rank,
        told.local_size);
  }

  void require_member(Rank rank) const {
    if (rank >= place_.size) throw bad_input("a job of {} has no rank {}", place_.size, rank);
  }

  std::string component_;
  Place place_;
  std::unique_ptr<Exchange> exchange_;
  Identity identity_;
  std::string parcel_;
  std::map<Rank, Peer> peers_;
  std::uint32_t rounds_ = 0;
  std::uint32_t first_round_of_values_ = 0;  // a round of host names may come before it
};

}  // namespace

std::unique_ptr<Member> join(const mca::Settings& settings, const Environment& environment) {
  const auto [name, starter] = framework.select(settings, {environment});
  return std::make_unique<Joined>(name, (*starter)(settings, environment));
}

Self discover(const mca::Settings& settings, const Environment& environment) {
  const auto [name, starter] = framework.select(settings, {environment});
  auto start = (*starter)(settings, environment);
  const auto host = start.place.host;
  if (start.place.seat || !start.place.neighbours.empty()) {
    return {name, identity_of(start.place), host};
  }
  return {name, Joined(name, std::move(start)).identity(), host};
}

}  // namespace bugle::ess
