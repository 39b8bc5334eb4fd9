#include "daemon/pmi/wire_up.hpp"

#include <fmt/format.h>

#include "daemon/pmi/pmix_upcalls.hpp"

namespace bugle::pmi {

WireUp::WireUp(const Services& services, const Share& share, std::string folder, Events events)
    : services_(services),
      share_(share),
      folder_(std::move(folder)),
      events_(std::move(events)),
      store_(
          share.ranks().size(),
          [this](const std::string& own, overlay::Allgather::Done done) {
            fences_.complete();
            services_.exchange.gather("pmi", {{share_.job().name, every_rank}}, own,
                                      [done = std::move(done)](const auto& all) {
                                        if (all) done(*all);
                                      });
          },
          std::bind_front(&WireUp::begin_fence, this)),
      context_{share.job().name,
               share.size(),
               share.job().universe_size,
               store_,
               *this,
               [this](const auto& key) { return attribute(key); },
               share.job().parent.value_or(RankOfJob{}).job} {
  for (const auto& [key, value] : share.job().preset_keys) store_.preset(key, value);
  services_.pmix.add_job(share, folder_, this);
  services_.exchange.add(share);
}

WireUp::~WireUp() {
  for (const auto& reply : broken_fences_) reply(std::nullopt);
  services_.pmix.remove_job(share_.job().name);
}

os::Descriptor WireUp::open_socket(Rank rank) {
  reserves_.try_emplace(rank);
  auto pair = os::make_socket_pair();
  const auto on_fault = [this, rank](const std::string& fault) {
    events_.failed({share_.job().id, rank, wire::Cause::described, status::runtime_failure,
                    "it broke the PMI protocol: " + fault});
  };
  sockets_.try_emplace(rank, services_.loop, std::move(pair.ours), context_, rank,
                       share_.app_of(rank), on_fault, std::bind_front(events_.socket_closed, rank));
  return std::move(pair.theirs);
}

Environment WireUp::variables() const { return services_.pmix.variables_for(share_.job().name); }

WireUp::Stage WireUp::last_stage(Rank rank, bool succeeded) {
  sockets_.at(rank).drain();
  deliver_notices();
  if (succeeded && stage_of(rank) == Stage::joined) {
    await_last_words();
    deliver_notices();
  }
  return stage_of(rank);
}

WireUp::Stage WireUp::stage_of(Rank rank) const {
  const auto stage = stages_.find(rank);
  return stage == stages_.end() ? Stage::outside : stage->second;
}

void WireUp::joined(Rank rank) {
  if (stages_.empty()) events_.first_joined(rank);
  stages_[rank] = Stage::joined;
  reserves_.erase(rank);
}

void WireUp::finalized(Rank rank) {
  if (stages_[rank] != Stage::aborted) stages_[rank] = Stage::finalized;
}

void WireUp::aborted(Rank rank, int code, const std::string& message) {
  stages_[rank] = Stage::aborted;
  events_.failed({share_.job().id, rank, wire::Cause::aborted, code, message});
}

void WireUp::hold_after_abort(os::Task release) {
  held_.push_back(std::move(release));
  if (!holds_aborted_) release_aborted();
}

void WireUp::release_aborted() {
  holds_aborted_ = false;
  for (const auto& release : std::exchange(held_, {})) release();
}

// One that has lost a rank must not pass. Mostly that rank's exit ends the job, and says more.
bool WireUp::admit_fence(bool has_all, const Reply& reply) {
  begin_fence();
  if (!has_all && share_.job().on_death == OnDeath::end_job) {
    broken_fences_.push_back(reply);
    broken_fence_timer_.start_on_own_time(std::chrono::seconds(10), [this] {
      events_.failed({share_.job().id, share_.ranks().front(), wire::Cause::described, EXIT_FAILURE,
                      "a program on its host left PMIx while another waited for it at a fence"});
    });
    return false;
  }
  fences_.complete();
  return true;
}

void WireUp::begin_fence() {
  fences_.begin();
  check_fence();
}

void WireUp::check_fence() {
  if (const auto rank = fences_.awaited_in_vain()) events_.awaited_in_vain(*rank);
}

void WireUp::on_left(Rank rank) {
  fences_.leave(rank);
  check_fence();
}

void WireUp::on_left(const wire::Departure& departure) {
  fences_.hear_of(departure);
  check_fence();
}

void WireUp::ask(Rank rank, wire::Question question, OnAnswer on_answer) {
  if (auto* spawn = std::get_if<wire::Spawn>(&question)) events_.spawning(rank, *spawn);
  services_.exchange.ask(share_.job().id, rank, std::move(question), std::move(on_answer));
}

void WireUp::show(const std::string& topic, const std::string& text) {
  services_.router.send(root_daemon, wire::Help{share_.job().id, topic, text});
}

void WireUp::on_keys_wanted(DaemonId asker, Rank rank) {
  // The library would wait for ever for a dead rank to publish.
  if (gone_.contains(rank)) {
    return services_.router.send(asker, wire::Keys{share_.job().id, rank, std::nullopt});
  }
  services_.pmix.read_keys(share_.job().name, rank,
                           [&router = services_.router, asker, job = share_.job().id,
                            rank](const std::optional<std::string>& bytes) {
                             router.send(asker, wire::Keys{job, rank, bytes});
                           });
}

void WireUp::on_rank_gone(const RankOfJob& gone) {
  services_.pmix.announce(share_.job().name, gone);
  if (gone.job != share_.job().name) return;
  gone_.insert(gone.rank);
  if (sockets_.contains(gone.rank)) store_.leave(gone.rank);
}

const std::string& WireUp::topology_file() {
  if (!topology_file_) {
    const auto path = folder_ + "/topology.xml";
    topology_file_ = os::write_file(path, services_.hwloc.to_xml()) ? path : "";
  }
  return *topology_file_;
}

// Made on first use: most jobs never ask. MPICH manages without either.
std::optional<std::string> WireUp::attribute(const std::string& key) {
  std::string value;
  if (key == "PMI_hwloc_xmlfile") value = topology_file();
  if (key == "PMI_dead_processes") value = fmt::to_string(fmt::join(gone_, ","));
  if (key == "PMI_process_mapping") {
    if (!process_mapping_) process_mapping_ = process_mapping(share_.host_of_rank());
    value = *process_mapping_;
  }
  // MPICH reads the whole reply into 1024 bytes.
  constexpr std::size_t room_for_reply = 64;
  if (value.empty() || value.size() > max_value_bytes - room_for_reply) return std::nullopt;
  return value;
}

}  // namespace bugle::pmi
