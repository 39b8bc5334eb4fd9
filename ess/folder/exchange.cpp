#include "ess/folder/exchange.hpp"

#include <pwd.h>
#include <unistd.h>

#include <cctype>

#include "ess/folder/lobby.hpp"
#include "ess/folder/presence.hpp"
#include "ess/folder/session.hpp"
#include "runtime/mca/parameter.hpp"

namespace bugle::ess::folder {
namespace {

using namespace std::chrono_literals;
using Seconds = std::chrono::duration<double>;

constexpr mca::Range up_to_a_year{0, 31'536'000};

const mca::Parameter<std::string> shared_folder{
    "ess_folder", "",
    "A folder that all hosts share, where ranks meet if their starter passes no keys. Empty means "
    "~/.bugle."};
const mca::Parameter<double> meeting_timeout{
    "ess_folder_timeout", 60, "Seconds that ranks wait in the folder for all to join.",
    up_to_a_year};
const mca::Parameter<double> fence_timeout{
    "ess_folder_fence_timeout", 86400,
    "Seconds that ranks wait in the folder for all to reach a fence or barrier.", up_to_a_year};

constexpr auto abort_grace = 3s;
constexpr auto age_of_litter = 24h * 7;
constexpr std::size_t max_lobby_name = 200;

Path own_folder(const mca::Settings& settings, const Environment& environment) {
  Path parent = shared_folder(settings);
  if (parent.empty()) {
    parent = value_of(environment, "HOME");
    if (const auto* user = parent.empty() ? ::getpwuid(::geteuid()) : nullptr)
      parent = user->pw_dir;
    if (parent.empty()) throw bad_input("HOME is not set; set it, or BUGLE_MCA_ess_folder");
    parent /= ".bugle";
  }
  std::error_code reported_below;
  std::filesystem::create_directories(parent, reported_below);
  auto folder = std::filesystem::absolute(parent) / fmt::format("rendezvous-{}", ::geteuid());
  make_private_folder(folder);
  return folder;
}

// Different jobs get different names, and none is a path.
std::string lobby_name(std::string_view job) {
  std::string name = "lobby-";
  for (const unsigned char letter : job) {
    const bool is_plain = std::isalnum(letter) || letter == '.' || letter == '-' || letter == '_';
    name += is_plain ? std::string(1, static_cast<char>(letter)) : fmt::format("%{:02x}", letter);
  }
  if (name.size() > max_lobby_name)
    throw bad_input("the job's name (BUGLE_JOB) is too long; shorten it");
  return name;
}

// Jobs that were killed could not remove their folders.
void sweep(const Path& folder) {
  for (const auto& name : list(folder)) {
    std::error_code gone;
    const auto changed = std::filesystem::last_write_time(folder / name, gone);
    if (!gone && std::filesystem::file_time_type::clock::now() - changed > age_of_litter &&
        presence_of(folder / name / "present/0") != Presence::locked) {
      discard_all(folder / name);
    }
  }
}

class Rendezvous final : public Exchange {
 public:
  Rendezvous(mca::Settings settings, Environment environment, const Place& place, Extras extras)
      : settings_(std::move(settings)),
        environment_(std::move(environment)),
        job_(place.job),
        rank_(place.rank),
        size_(place.size),
        extras_(std::move(extras)) {}

  void meet() override {
    if (job_.empty()) {
      throw bad_input(
          "BUGLE_JOB is not set; give all ranks of a job one name that no other running job has");
    }
    const auto folder = own_folder(settings_, environment_);
    const Lobby lobby({folder / lobby_name(job_ + extras_.occasion), rank_, size_,
                       Seconds(meeting_timeout(settings_))});
    rank_ == 0 ? lead(folder, lobby) : follow(folder, lobby);
    // From here on, each rank's death can be noticed, and none can leave before all have come.
    gather("");
  }

  void barrier() override {
    auto table = gather("");
    // Every rank has seen the one before, to have come to this one.
    if (rank_ == 0) discard(std::exchange(last_barrier_, std::move(table)));
  }

  void share(std::uint32_t, const std::string& bytes) override { tables_.push_back(gather(bytes)); }

  std::string fetch(std::uint32_t round, Rank rank) override {
    return session_->read_from(tables_.at(round), rank);
  }

  void abort(int status, const std::string&) override {
    if (!session_->abort(status, extras_.end_rest ? abort_grace : 0s) && extras_.end_rest) {
      extras_.end_rest();
    }
  }

 private:
  void lead(const Path& folder, const Lobby& lobby) {
    sweep(folder);
    const auto name = "job-" + fresh_name();
    session_.emplace(folder / name, rank_, size_);
    try {
      lobby.welcome_all(name);
    } catch (const Error& error) {
      session_->fail(error.what());
    }
  }

  void follow(const Path& folder, const Lobby& lobby) {
    const auto name = lobby.ask_for_session();
    session_.emplace(folder / name, rank_, size_);
    lobby.confirm(name);
  }

  Path gather(const std::string& bytes) {
    return session_->gather(bytes, Seconds(fence_timeout(settings_)));
  }

  mca::Settings settings_;
  Environment environment_;
  std::string job_;
  Rank rank_;
  std::uint32_t size_;
  Extras extras_;
  std::optional<Session> session_;
  std::vector<Path> tables_;
  Path last_barrier_;
};

}  // namespace

std::unique_ptr<Exchange> exchange(const mca::Settings& settings, const Environment& environment,
                                   const Place& place, Extras extras) {
  return std::make_unique<Rendezvous>(settings, environment, place, std::move(extras));
}

}  // namespace bugle::ess::folder
