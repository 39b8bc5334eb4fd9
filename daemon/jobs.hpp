#pragma once

#include <functional>
#include <map>
#include <optional>

#include "daemon/node.hpp"
#include "daemon/ranks/local_job.hpp"
#include "daemon/survey/surveyor.hpp"

namespace bugle {

// The jobs of one host, each from its survey until daemon 0 says to forget it.
class Jobs {
 public:
  // Forks the host's keeper, so no thread may be running.
  Jobs(os::Loop& loop, const os::Origin& origin, Node& node, ranks::Tasks tasks);

  const std::filesystem::path& folder() const { return keeper_.session().folder; }
  Topology topology() const { return hwloc_->summary(); }

  // Surveys the host, and the programs that the daemon was started for.
  void start(std::function<void(const Survey&)> on_surveyed);

  // Whether the message was for a host's jobs.
  bool take(DaemonId source, wire::Message& message);

  // Returns when the keepers have cleaned up. What a killed one has left needs a sweep.
  void end_all();
  void sweep();

 private:
  struct Entry {
    std::optional<survey::Surveyor> surveyor;
    Survey survey;
    std::optional<ranks::Keeper> keeper;  // the launch's first job has the host's
    std::optional<ranks::LocalJob> ranks;
    // Another daemon's request can outrun the launch, which takes a different route.
    std::vector<std::pair<DaemonId, wire::Message>> early;
  };

  void survey(JobId id, const Programs& programs, std::function<void(const Survey&)> done);
  void start_pmix_if_needed(const Survey& survey);
  void on_survey_wanted(const wire::SurveyWanted& order);
  void on_launch(Job job);
  ranks::Keeper& keeper_for(JobId id, Entry& entry);
  void on_rank_gone(const wire::RankGone& news);
  void forget(JobId id);
  ranks::LocalJob* ranks_of(JobId id);

  template <class JobMessage>
  void give_to_job(DaemonId source, JobMessage message);

  os::Loop& loop_;
  const os::Origin& origin_;
  Node& node_;
  Environment login_;
  ranks::Keeper keeper_;
  Survey host_;
  survey::LoaderAnswers loader_answers_;
  pmi::Exchange exchange_;
  std::optional<os::Hwloc> hwloc_;
  std::optional<pmi::PmixServer> pmix_;
  std::map<JobId, Entry> entries_;
  bool has_lost_a_keeper_ = false;
};

}  // namespace bugle
