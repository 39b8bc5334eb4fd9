#include "daemon/jobs.hpp"

#include <algorithm>

#include "daemon/survey/hardware.hpp"
#include "runtime/os/shortage.hpp"
#include "runtime/overloaded.hpp"
#include "transport/hfi/inventory.hpp"

namespace bugle {
namespace {

template <class Message>
concept ForLocalJob = requires(ranks::LocalJob& job, Message message) {
  job.on(DaemonId{}, message);
};

// A standing daemon that no login started has the environment of whoever ran bugle-dvm, which is
// not that of its jobs.
Environment login_of(Environment environment, Node& node) {
  const bool is_inherited =
      node.router().self() == root_daemon || environment.contains("SLURMD_NODENAME");
  if (node.boot().is_standing && is_inherited) {
    std::erase_if(environment, [](const auto& entry) {
      return !belongs_to_login(entry.first) && !is_slurms_for_host(entry.first);
    });
  }
  return environment;
}

}  // namespace

Jobs::Jobs(os::Loop& loop, const os::Origin& origin, Node& node, ranks::Tasks tasks)
    : loop_(loop),
      origin_(origin),
      node_(node),
      login_(login_of(origin.environment, node)),
      keeper_(loop, ranks::Session::plan(node.boot().settings, origin.environment),
              std::move(tasks),
              {[this] {
                 if (auto* ranks = ranks_of(first_job)) ranks->finish_if_done();
               },
               [](const Error& error) { throw error; }}),
      exchange_(node.router(), node.allgather(),
                {[this](const Share& share) { pmix_->add_job(share, folder(), nullptr); },
                 [this](const std::string& name) { pmix_->remove_job(name); }}) {}

void Jobs::start(std::function<void(const Survey&)> on_surveyed) {
  os::need_spare_memory();
  ranks::remove_abandoned_sessions();
  const auto& boot = node_.boot();
  auto& hardware = host_.hardware = survey::find_hardware();
  host_.hfi_units = hfi::read_units(hfi::sysfs_folder(boot.settings));
  if (!host_.hfi_units.empty()) hardware.omni_path = hardware.fabric = true;
  survey(boot.is_standing ? 0 : first_job, boot.programs, std::move(on_surveyed));
  hwloc_ = os::Hwloc::of_this_host(hardware.fabric || hardware.accelerator);
  pmix_.emplace(loop_, exchange_, *hwloc_, boot.hosts.front().name, folder());
  if (boot.is_standing) pmix_->start();  // later, its failure would end other jobs
}

void Jobs::survey(JobId id, const Programs& programs, std::function<void(const Survey&)> done) {
  auto& entry = entries_[id];
  entry.survey = host_;
  entry.surveyor.emplace(
      loop_, programs, login_, origin_.heritage, loader_answers_,
      [this, &entry, done = std::move(done)](std::vector<LibraryFiles> libraries) {
        entry.survey.libraries = std::move(libraries);
        done(entry.survey);
        // While the other hosts report.
        if (node_.boot().daemon_count > 1) start_pmix_if_needed(entry.survey);
      });
}

void Jobs::start_pmix_if_needed(const Survey& survey) {
  const auto is_open_mpi = [](const LibraryFiles& files) { return files.open_mpi.has_value(); };
  if (std::ranges::any_of(survey.libraries, is_open_mpi)) pmix_->start();
}

bool Jobs::take(DaemonId source, wire::Message& message) {
  if (const auto* order = std::get_if<wire::Terminate>(&message)) node_.merger().hurry(order->job);
  bool is_taken = true;
  std::visit(Overloaded{[&](wire::SurveyWanted& order) { on_survey_wanted(order); },
                        [&](wire::Launch& launch) { on_launch(std::move(launch.job)); },
                        [&](wire::RankGone& news) { on_rank_gone(news); },
                        [&](wire::Forget& order) { forget(order.job); },
                        [&](wire::Answer& answer) { exchange_.on_answer(answer); },
                        [&](wire::Keys& keys) { exchange_.on_keys(keys); },
                        [&]<class Other>(Other& other) {
                          is_taken = ForLocalJob<Other>;
                          if constexpr (ForLocalJob<Other>) give_to_job(source, std::move(other));
                        }},
             message);
  return is_taken;
}

template <class JobMessage>
void Jobs::give_to_job(DaemonId source, JobMessage message) {
  const auto entry = entries_.find(message.job);
  if (entry == entries_.end()) return;
  if (entry->second.ranks) return entry->second.ranks->on(source, message);
  entry->second.early.emplace_back(source, std::move(message));
}

ranks::LocalJob* Jobs::ranks_of(JobId id) {
  const auto entry = entries_.find(id);
  return entry != entries_.end() && entry->second.ranks ? &*entry->second.ranks : nullptr;
}

void Jobs::on_survey_wanted(const wire::SurveyWanted& order) {
  if (!overlay::takes_part(order.daemons, node_.router().self())) return;
  survey(order.job, order.programs, [this, id = order.job](const Survey& survey) {
    node_.router().send(root_daemon, wire::Surveyed{id, survey.libraries});
  });
}

void Jobs::on_launch(Job job) {
  const auto id = job.id;
  auto& router = node_.router();
  node_.merger().expect(id, overlay::participants_of(job));
  auto share = Share::of(std::move(job), router.self());
  if (!share) return static_cast<void>(entries_.erase(id));
  auto& entry = entries_.at(id);
  const auto first_rank = share->ranks().front();
  try {
    const ranks::Services services{
        {loop_, router, exchange_, *pmix_, *hwloc_}, keeper_for(id, entry), login_, entry.survey};
    entry.ranks.emplace(services, std::move(*share));
  } catch (const std::exception& exception) {
    const auto error = os::as_error(exception);
    router.send(root_daemon, wire::RankFailed{id, first_rank, wire::Cause::described,
                                              error.status(), error.what()});
    return router.send(root_daemon, wire::HostFinished{id, {}});
  }
  entry.ranks->start_more();
  start_pmix_if_needed(entry.survey);  // while the ranks load
  for (auto& [source, message] : std::exchange(entry.early, {})) take(source, message);
}

ranks::Keeper& Jobs::keeper_for(JobId id, Entry& entry) {
  if (id == first_job && !node_.boot().is_standing) return keeper_;
  return entry.keeper.emplace(
      loop_, keeper_, ranks::Session::plan(node_.boot().settings, origin_.environment),
      ranks::KeeperLink::Events{[&entry] {
                                  if (entry.ranks) entry.ranks->finish_if_done();
                                },
                                [this, &entry](const Error& error) {
                                  has_lost_a_keeper_ = true;
                                  entry.keeper->kill_orphans(node_.agent_pids());
                                  if (entry.ranks) entry.ranks->on_keeper_lost(error);
                                  entry.keeper->session().remove();
                                }});
}

void Jobs::on_rank_gone(const wire::RankGone& news) {
  exchange_.on_rank_gone(news.its_job, news.gone.rank);
  if (auto* ranks = ranks_of(news.job)) ranks->on_rank_gone(news.gone);
}

void Jobs::forget(JobId id) {
  exchange_.forget(id);
  entries_.erase(id);
}

void Jobs::end_all() {
  for (auto& [id, entry] : entries_) {
    entry.surveyor.reset();
    if (entry.ranks) entry.ranks->abandon();
    if (entry.keeper) entry.keeper->dismiss();
  }
  keeper_.dismiss();
  for (auto& [id, entry] : entries_) {
    if (entry.keeper && !entry.keeper->await_exit()) has_lost_a_keeper_ = true;
  }
  if (!keeper_.await_exit()) has_lost_a_keeper_ = true;
}

// A keeper's orphans come to this process.
void Jobs::sweep() {
  if (keeper_.has_lost_a_task()) keeper_.kill_orphans(node_.agent_pids());
  if (!has_lost_a_keeper_) return;
  os::end_descendants();
  keeper_.session().remove();
  for (auto& [id, entry] : entries_) {
    if (entry.keeper) entry.keeper->session().remove();
  }
}

}  // namespace bugle
