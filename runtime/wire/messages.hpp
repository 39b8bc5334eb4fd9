#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "runtime/job/host.hpp"
#include "runtime/job/job.hpp"
#include "runtime/job/survey.hpp"
#include "runtime/mca/settings.hpp"
#include "runtime/wire/questions.hpp"

// Everything that the launcher and the daemons say to each other. A message is encoded field by
// field, so any change to one, or to what it holds, needs a new protocol_version.
namespace bugle::wire {

constexpr std::uint32_t protocol_version = 1;

struct DaemonRange {
  DaemonId first = 0;
  std::uint32_t count = 0;
  bool operator==(const DaemonRange&) const = default;
};

// --- Along the tree that starts the daemons ---

struct Contact {
  std::vector<std::string> addresses;
  std::uint16_t port = 0;
};

// For daemons that one command starts together. Each finds its number by its host's name.
struct Summons {
  Contact starter;
  std::vector<std::string> hosts;  // by daemon
  DaemonId first = 1;
};

// The first message to a new daemon.
struct Boot {
  std::uint32_t daemon_count = 1;
  std::vector<Host> hosts;  // its own, then those of the daemons after it that it must start
  Contact starter;
  mca::Settings settings;
  Programs programs;
  bool is_standing = false;  // for bugle-dvm
};

struct Hello {
  DaemonId daemon = 0;
  Contact contact;
  Survey survey;
  std::string topology_digest;
  std::optional<Topology> topology;  // left out where an equal one has passed before
};

// Their starter could not log in, so daemon 0 tries.
struct Unstarted {
  DaemonRange daemons;
};

// Keeps an ssh connection busy, so that its silence shows. The first gives its SSH_CONNECTION.
struct Heartbeat {
  std::string login;
};

struct Lost {
  DaemonId daemon = 0;
  std::string reason;
};

// A scheduler signals every process of a job, so the launcher may hear of it here first.
struct DaemonSignalled {
  DaemonId daemon = 0;
  std::int32_t signal = 0;
  bool by_scheduler = false;  // which gave it to the ranks of that step too
};

// --- From the launcher ---

struct Roster {
  std::vector<Contact> contacts;  // by daemon
};

// For any job but the one that the daemons were started for.
struct SurveyWanted {
  JobId job = 0;
  std::vector<DaemonRange> daemons;
  Programs programs;
};

struct Launch {
  Job job;
};

struct SignalRanks {
  JobId job = 0;
  std::int32_t signal = 0;
  bool from_terminal = false;  // so a rank in the launcher's process group has it already
};

// The signal, and SIGKILL once the grace has passed.
struct Terminate {
  JobId job = 0;
  std::int32_t signal = 0;
  std::uint32_t grace_ms = 0;
  bool from_terminal = false;
  bool from_scheduler = false;  // so the ranks of every daemon but 0 have it already
};

struct Input {
  JobId job = 0;
  std::string bytes;  // empty at the end
};

struct OutputWritten {
  JobId job = 0;
  std::uint64_t bytes = 0;
};

struct StateWanted {
  JobId job = 0;
  bool with_stacks = false;
};

// To the ranks of `job`, which go on without it.
struct RankGone {
  JobId job = 0;
  JobId its_job = 0;
  RankOfJob gone;
};

// A rank that has finalized and exited, when its host had done its part in so many fences.
struct Departure {
  Rank rank = 0;
  std::uint64_t fences = 0;
};

// Its host has finished, so no later fence can end.
struct RankLeft {
  JobId job = 0;
  Departure departure;
};

// The job is over on all of its hosts, or will never start.
struct Forget {
  JobId job = 0;
};

// --- To the launcher ---

struct Surveyed {
  JobId job = 0;
  std::vector<LibraryFiles> libraries;
};

// Of the ranks that are running.
struct HostState {
  JobId job = 0;
  std::vector<Rank> outside = {};  // have not begun wire-up
  std::vector<Rank> at_work = {};
  std::vector<Rank> in_fence = {};
  std::map<std::string, std::vector<Rank>> stacks = {};
};

enum class Stream : std::uint8_t { out, err };

struct Output {
  JobId job = 0;
  Rank rank = 0;
  Stream stream = Stream::out;
  std::string bytes;  // empty where the stream ends in the middle of a line
};

struct InputTaken {
  JobId job = 0;
  std::uint64_t bytes = 0;
  bool wants_more = true;
};

enum class Cause : std::uint8_t {
  exited,       // `code` is its status
  signalled,    // `code` is the signal
  aborted,      // `code` is what it gave MPI_Abort
  unfinalized,  // it left between MPI_Init and MPI_Finalize, with status 0
  described,    // by `detail`; `code` is the job's status
};

// As opposed to what ends a job even if it can go on without some of its ranks.
constexpr bool is_death(Cause cause) {
  return cause != Cause::aborted && cause != Cause::described;
}

struct RankFailed {
  JobId job = 0;
  Rank rank = 0;
  Cause cause = Cause::exited;
  std::int32_t code = 0;
  std::string detail;
  bool is_missed = false;  // it was between MPI_Init and MPI_Finalize
};

// A host's first rank to begin wire-up, and its first to succeed without. One of each, anywhere
// in a job, means that the former would wait for ever.
struct RankJoined {
  JobId job = 0;
  Rank rank = 0;
};
struct RankAbsent {
  JobId job = 0;
  Rank rank = 0;
};

// Text that a rank's library asks its launcher to show: once for the job, if it has a topic.
struct Help {
  JobId job = 0;
  std::string topic;
  std::string text;
};

// Only the children that they left are running.
struct RanksExited {
  JobId job = 0;
};

struct HostStarted {
  JobId job = 0;
};

// A host's last word on a job: its ranks and their children are gone, and their output is sent.
struct HostFinished {
  JobId job = 0;
  std::vector<Rank> interrupted;  // still running when told to terminate
  std::optional<Departure> departure = {};
};

struct Note {
  JobId job = 0;  // 0: about the daemons
  std::string text;
  std::vector<DaemonId> about = {};
};

// What every host says in the ordinary course of things. It is merged on its way up.
using Routine = std::variant<Hello, HostStarted, RankJoined, RankAbsent, HostFinished>;

struct Report {
  DaemonId source = 0;
  Routine news;
};

struct Reports {
  JobId job = 0;  // 0: Hellos
  std::vector<Report> reports;
};

// --- Between daemons ---

struct Gather {
  std::string name;
  std::vector<DaemonRange> participants;
  std::string bytes;
};

struct Gathered {
  std::string name;
  std::string bytes;
};

struct KeysWanted {
  JobId job = 0;
  Rank rank = 0;
};

struct Keys {
  JobId job = 0;
  Rank rank = 0;
  std::optional<std::string> bytes;
};

// --- Between a launcher and daemon 0 ---

struct SlotsWanted {
  enum class Shape : std::uint8_t {
    fixed,     // each part on the host in its place, or all of that host if it has less
    apart,     // each part on a host of its own
    together,  // one part, host after host
  };
  std::uint64_t ticket = 0;
  Shape shape = Shape::fixed;
  std::vector<DaemonId> hosts = {};
  std::vector<std::uint32_t> limits = {};  // of ranks on each host, unless fixed
  std::vector<std::uint32_t> parts = {};   // of ranks
  std::uint32_t slots_per_rank = 1;
  bool may_wait = false;
  std::string command = {};  // for bugle-dvm status
};

struct Grant {
  DaemonId daemon = 0;
  std::vector<std::uint32_t> slots;
};

struct SlotsGranted {
  std::uint64_t ticket = 0;
  JobId job = 0;              // 0: it waited for hosts that have since been lost
  std::vector<Grant> grants;  // none for one that could not wait
};

struct Member {
  Host host;
  bool is_usable = false;  // by jobs
  std::optional<std::uint32_t> slots = {};
  std::optional<std::uint32_t> max_slots = {};
  bool is_listed = false;  // with no count, in a list
};

// What standing daemons tell each new client.
struct Welcome {
  std::vector<Member> members;  // by daemon
  std::vector<Hello> hellos;
};

struct StatusWanted {};

// From bugle-dvm stop, and on to the clients.
struct Stop {};

using Message =
    std::variant<Boot, Hello, Lost, Roster, Launch, SignalRanks, Terminate, Input, OutputWritten,
                 Output, InputTaken, RankFailed, RankJoined, RankAbsent, HostStarted, HostFinished,
                 Note, Gather, Gathered, KeysWanted, Keys, Summons, DaemonSignalled, Help,
                 RanksExited, Reports, Unstarted, Heartbeat, SurveyWanted, Surveyed, StateWanted,
                 HostState, RankGone, RankLeft, Forget, Ask, Answer, SlotsWanted, SlotsGranted,
                 Welcome, StatusWanted, Stop>;

}  // namespace bugle::wire
