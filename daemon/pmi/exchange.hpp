#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "daemon/overlay/allgather.hpp"
#include "daemon/pmi/rank_events.hpp"
#include "runtime/job/share.hpp"

namespace bugle::pmi {

// Given opaque data, or nothing if the request failed.
using Reply = std::function<void(std::optional<std::string>)>;

// Whatever this host's ranks need of other hosts, within a job or between jobs, with no I/O.
// Every request is answered once, with a failure if a job that it concerns is forgotten first.
class Exchange {
 public:
  // The jobs with no ranks here, which the PMIx library must know while ranks here talk to them.
  struct Strangers {
    std::function<void(const Share&)> add;
    std::function<void(const std::string& name)> remove;
  };

  Exchange(overlay::Router& router, overlay::Allgather& allgather, Strangers strangers)
      : router_(router), allgather_(allgather), strangers_(std::move(strangers)) {}

  void add(const Share& share) { jobs_[share.job().name] = {&share}; }
  void forget(JobId job);

  void ask(JobId job, Rank rank, wire::Question question, OnAnswer on_answer);

  // `done` is told whether all of these jobs are running, and so known here now.
  void learn(std::set<std::string> names, const std::function<void(bool)>& done);

  // Joins the bytes of all the members' hosts, which each call this with the same `kind`.
  void gather(const std::string& kind, const std::vector<RankOfJob>& members,
              const std::string& bytes, const Reply& reply);

  // What a rank on another host has published.
  void fetch(const RankOfJob& owner, const Reply& reply);

  void on_answer(const wire::Answer& answer);
  void on_keys(const wire::Keys& keys);

  // Gathers then go on among the others.
  void on_rank_gone(JobId job, Rank rank);

 private:
  struct Known {
    const Share* share;
    std::unique_ptr<Share> stranger = {};
    std::map<std::string, std::uint64_t> gathers = {};  // how many of each kind so far
  };

  struct Party {
    const Share* share;
    std::vector<Rank> ranks;  // none: all
  };

  struct Gathering {
    std::string name;
    std::map<JobId, Party> parties;
    std::string bytes;
    Reply reply;
    std::optional<std::size_t> members_gone = {};  // when it was last contributed to
  };

  std::optional<std::map<JobId, Party>> parties_of(const std::vector<RankOfJob>& members) const;
  void contribute(std::uint64_t ticket);

  overlay::Router& router_;
  overlay::Allgather& allgather_;
  Strangers strangers_;
  std::map<std::string, Known> jobs_;
  std::map<JobId, std::set<Rank>> gone_;
  std::uint64_t tickets_ = 0;
  std::map<std::uint64_t, std::pair<JobId, OnAnswer>> questions_;
  std::map<std::uint64_t, Gathering> gatherings_;
  std::multimap<std::pair<JobId, Rank>, Reply> fetches_;
};

}  // namespace bugle::pmi
