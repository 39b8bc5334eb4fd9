#include "launcher/direct/meeting.hpp"

#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <set>

#include "ess/member.hpp"
#include "runtime/os/descriptor.hpp"
#include "runtime/wire/archive.hpp"

namespace bugle::direct {
namespace {

struct Failure {
  int status;
  std::string message;
};

using Outcome = std::variant<Meeting, Failure>;

Card card_of(ess::Member& member, Rank rank) {
  const auto bytes = member.get(rank, "card");
  if (!bytes) throw runtime_failure("task {} of the step is not running bugle", rank);
  return wire::from_bytes<Card>(*bytes);
}

Meeting exchange_cards(const Card& card, const mca::Settings& settings) {
  auto environment = read_environment(environ);
  // A rank of some other job may have started this step.
  for (const auto* name : {"BUGLE_RANK", "BUGLE_SIZE", "BUGLE_LOCAL_RANK", "BUGLE_LOCAL_SIZE"}) {
    environment.erase(name);
  }
  const auto member = ess::join(settings, environment);
  const auto& self = member->identity();
  member->put("card", wire::to_bytes(card));
  member->fence();

  const Rank first_here = member->neighbours().front();
  Meeting meeting{self.rank, self.local_rank, self.local_size, card_of(*member, first_here).door};
  if (self.rank != first_here) return meeting;

  std::set<std::string> earlier_hosts;
  for (Rank rank = 0; rank < self.rank; ++rank) earlier_hosts.insert(member->host_of(rank));
  auto root = card_of(*member, 0);
  meeting.daemon = earlier_hosts.size();
  meeting.key = std::move(root.key);
  meeting.root = std::move(root.contact);
  for (Rank rank = 0; self.rank == 0 && rank < self.size; ++rank) {
    auto theirs = card_of(*member, rank);
    meeting.tasks.push_back(
        {member->host_of(rank), std::move(theirs.cpus), std::move(theirs.program)});
  }
  return meeting;
}

Outcome attend(const Card& card, const mca::Settings& settings) try {
  return exchange_cards(card, settings);
} catch (const Error& error) {
  return Failure{error.status(), error.what()};
} catch (const std::exception& error) {
  return Failure{status::runtime_failure, error.what()};
}

}  // namespace

Meeting meet(const Card& card, const mca::Settings& settings, std::chrono::seconds patience) {
  auto pipe = os::make_pipe();
  const pid_t child = ::fork();
  if (child < 0) throw os::system_failure("meet the step's other tasks");
  if (child == 0) {
    ::prctl(PR_SET_PDEATHSIG, SIGKILL);
    // A component with a deadline of its own has more to say, and goes first.
    ::alarm(patience.count() + 2);
    ::_exit(os::write_all(pipe.writer.get(), wire::to_bytes(attend(card, settings))) ? 0 : 1);
  }
  pipe.writer.close();
  const auto bytes = os::read_all(pipe.reader.get());
  int wait_status = -1;
  ::waitpid(child, &wait_status, 0);
  if (WIFSIGNALED(wait_status) && WTERMSIG(wait_status) == SIGALRM) {
    throw runtime_failure(
        "not every task of the step reached bugle within {} s (plm_launch_timeout)",
        patience.count());
  }
  if (wait_status != 0 || bytes.empty())
    throw runtime_failure("the meeting of the step's tasks broke off");

  auto outcome = wire::from_bytes<Outcome>(bytes);
  if (const auto* failure = std::get_if<Failure>(&outcome))
    throw Error(failure->status, failure->message);
  return std::get<Meeting>(std::move(outcome));
}

}  // namespace bugle::direct
