#pragma once

#include <map>
#include <optional>
#include <set>

#include "daemon/daemon.hpp"
#include "launcher/daemons.hpp"
#include "launcher/head/names.hpp"
#include "launcher/head/slots.hpp"

namespace bugle::head {

// Daemon 0, and the books that are kept once for all the daemons: hosts, slots, jobs and names.
// It joins each launch, its client, to the hosts of that launch's jobs. What a job's news means
// is for its client to say.
class Head {
 public:
  struct Setup {
    Daemon::Setup daemon;
    mca::Settings settings;
    Programs programs = {};  // of the first job, unless the daemons are standing
    bool asks_hosts = true;
    overlay::Switchboard::Opened on_client = {};  // which makes them standing
  };

  // `on_news` gets what concerns no job: Hello, Lost, DaemonSignalled, and a lone launch's Note.
  Head(os::Loop& loop, const os::Origin& origin, const ras::Allocation& allocation, Setup setup,
       launcher::OnMessage on_news);

  void start() { daemon_.start(nullptr); }
  void shut_down() { daemon_.shut_down(); }

  const launcher::RollCall& roll_call() const { return roll_call_; }
  wire::Contact contact() { return daemon_.node().contact(); }
  void enlist(const std::vector<wire::Member>& members);
  void lose(const wire::Lost& lost);

  // The jobs of a client that has gone are killed.
  ClientId attach(launcher::OnMessage client);
  void detach(ClientId client);
  void send(ClientId client, DaemonId to, wire::Message message);

  // A line for each host and each job.
  std::string status() const;

 private:
  struct Entry {
    ClientId client;
    std::string command;
    std::set<DaemonId> hosts = {};
    std::set<DaemonId> running = {};
    std::set<DaemonId> acquainted = {};   // others that have asked about it
    std::optional<Job> description = {};  // once it is launched
  };

  void on_message(DaemonId source, wire::Message message);
  void pass_on(const wire::Note& note);
  void on_hello(wire::Hello hello);
  void on_ask(DaemonId source, wire::Ask ask);
  wire::Answer describe(DaemonId asker, const std::string& name);
  void on_host_done(JobId job, DaemonId daemon);
  void take_note(Entry& entry, const wire::Message& message);
  void announce(Slots::Decisions decisions);
  void tell(ClientId client, DaemonId source, wire::Message message);
  void tell_hosts(const std::set<DaemonId>& hosts, wire::Message message);
  void forget(JobId job);

  os::Loop& loop_;
  launcher::OnMessage on_news_;
  bool is_standing_;
  launcher::RollCall roll_call_;
  Daemon daemon_;
  bool has_sent_roster_ = false;
  Slots slots_;
  Names names_;
  std::map<ClientId, launcher::OnMessage> clients_;
  ClientId last_client_ = 0;
  std::map<JobId, Entry> jobs_;
};

}  // namespace bugle::head
