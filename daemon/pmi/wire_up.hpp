#pragma once

#include <functional>
#include <map>
#include <optional>
#include <set>

#include "daemon/pmi/fence_tally.hpp"
#include "daemon/pmi/pmi_socket.hpp"
#include "daemon/pmi/pmix_server.hpp"
#include "daemon/pmi/pmix_sockets.hpp"

namespace bugle::pmi {

struct Services {
  os::Loop& loop;
  overlay::Router& router;
  Exchange& exchange;
  PmixServer& pmix;
  const os::Hwloc& hwloc;
};

// Offers one job's ranks on this host PMIx, PMI-1 and PMI-2 at once, and tracks who has joined.
class WireUp : private PmixJob {
 public:
  enum class Stage : std::uint8_t { outside, joined, finalized, aborted };

  struct Events {
    std::function<void(Rank)> first_joined;
    std::function<void(wire::RankFailed)> failed;
    std::function<void(Rank, wire::Spawn&)> spawning;
    std::function<void(Rank)> socket_closed;
    std::function<void(Rank)> awaited_in_vain;  // at a fence
  };

  WireUp(const Services& services, const Share& share, std::string folder, Events events);
  WireUp(const WireUp&) = delete;
  WireUp& operator=(const WireUp&) = delete;
  ~WireUp() override;

  // A rank's end of its PMI socket, and the variables that lead any rank to PMIx.
  os::Descriptor open_socket(Rank rank);
  Environment variables() const;

  // This host's topology as XML, written on first use. Empty if it cannot be.
  const std::string& topology_file();

  Stage stage_of(Rank rank) const;
  bool speaks_pmi(Rank rank) const { return sockets_.at(rank).is_used(); }
  bool is_socket_held(Rank rank) const { return sockets_.at(rank).is_open(); }
  bool is_in_pmi_fence(Rank rank) const { return store_.is_in_fence(rank); }

  // Where a rank that has exited had got to.
  Stage last_stage(Rank rank, bool succeeded);

  // A rank that aborts is kept waiting until the launcher has heard: were it to exit first, its
  // peers would abort over the loss, and one of theirs could be taken for the cause.
  void release_aborted();

  // A rank has finalized and exited, here or on another host.
  void on_left(Rank rank);
  void on_left(const wire::Departure& departure);
  const std::optional<wire::Departure>& departure() const override { return fences_.departure(); }

  void on_keys_wanted(DaemonId asker, Rank rank);
  void on_rank_gone(const RankOfJob& gone);

 private:
  void joined(Rank rank) override;
  void finalized(Rank rank) override;
  void aborted(Rank rank, int code, const std::string& message) override;
  void ask(Rank rank, wire::Question question, OnAnswer on_answer) override;
  const Share& share() const override { return share_; }
  void hold_after_abort(os::Task release) override;
  bool admit_fence(bool has_all, const Reply& reply) override;
  void show(const std::string& topic, const std::string& text) override;

  void begin_fence();
  void check_fence();
  std::optional<std::string> attribute(const std::string& key);

  Services services_;
  const Share& share_;
  std::string folder_;
  Events events_;
  FenceTally fences_;
  std::vector<Reply> broken_fences_;
  os::Timer broken_fence_timer_{services_.loop};
  KeyStore store_;
  JobContext context_;
  std::map<Rank, PmiSocket> sockets_;
  std::map<Rank, SocketReserve> reserves_;  // until they join
  std::map<Rank, Stage> stages_;
  std::set<Rank> gone_;
  std::vector<os::Task> held_;
  bool holds_aborted_ = true;
  std::optional<std::string> topology_file_;
  std::optional<std::string> process_mapping_;
};

}  // namespace bugle::pmi
