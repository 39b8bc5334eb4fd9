// PMI-2: a length of six characters, then name=value; pairs, in which a ';' is doubled.

#include <boost/algorithm/string/predicate.hpp>
#include <boost/algorithm/string/replace.hpp>

#include "daemon/pmi/conversation.hpp"
#include "daemon/pmi/spawn_request.hpp"
#include "runtime/error.hpp"

namespace bugle::pmi {
namespace {

// A spawn repeats its fields for each program, so each of those is a request more.
std::vector<Request> parse(std::string_view body) {
  std::vector<Request> parts(1);
  for (auto equals = body.find('='); equals != std::string_view::npos; equals = body.find('=')) {
    auto end = body.find(';', equals);
    while (end != std::string_view::npos && body.substr(end).starts_with(";;")) {
      end = body.find(';', end + 2);
    }
    if (end == std::string_view::npos) throw runtime_failure("a PMI-2 field has no end");
    const std::string value(body.substr(equals + 1, end - equals - 1));
    const std::string name(body.substr(0, equals));
    if (name == "subcmd") parts.emplace_back();
    parts.back().set(name, boost::replace_all_copy(value, ";;", ";"));
    body.remove_prefix(end + 1);
  }
  return parts;
}

std::string escape(const std::string& value) { return boost::replace_all_copy(value, ";", ";;"); }

// The answer to one request. It can be kept, to be given later.
class Answer {
 public:
  Answer(const Client& client, const Request& request)
      : client_(client), head_(fmt::format("cmd={}-response;", request["cmd"])) {
    if (const auto thread = request["thrid"]; !thread.empty()) head_ += "thrid=" + thread + ';';
  }

  void succeed(std::string_view fields = "") const { send(fmt::format("{}rc=0;", fields)); }
  void fail(std::string_view why) const { send(fmt::format("rc=-1;errmsg={};", why)); }

  void give(const std::optional<std::string>& value) const {
    if (!value) return succeed("found=FALSE;");
    succeed("found=TRUE;value=" + escape(*value) + ';');
  }

  void store(bool fits) const { fits ? succeed() : fail("the store is full"); }

  // MPICH reads a port from one field, and Slurm's library from another.
  void relay(const wire::Answer& answer) const {
    if (answer.verdict != wire::Verdict::done)
      return fail(answer.verdict == wire::Verdict::not_found ? "not found" : "failed");
    if (answer.names.empty())
      return succeed(answer.job_name.empty() ? "" : "jobid=" + answer.job_name + ';');
    succeed(fmt::format("found=TRUE;port={0};value={0};", escape(answer.names.front().value)));
  }

 private:
  void send(const std::string& fields) const {
    client_.send(fmt::format("{:<6}{}{}", head_.size() + fields.size(), head_, fields));
  }

  const Client& client_;
  std::string head_;
};

void serve_keys(const Client& client, const Request& request, const Answer& answer) {
  auto& store = client.job.store;
  const auto command = request["cmd"];
  const auto key = request["key"];
  if (!request.is_storable()) return answer.fail("bad key or value");
  if (command == "kvs-put") {
    answer.store(store.put(key, request["value"]));
  } else if (command == "kvs-get") {
    answer.give(store.get(key));
  } else if (command == "info-putnodeattr") {
    answer.store(store.put_for_host(key, request["value"]));
  } else if (command == "info-getnodeattr" && boost::iequals(request["wait"], "true")) {
    store.await_for_host(key, [answer](const std::string& value) { answer.give(value); });
  } else if (command == "info-getnodeattr") {
    answer.give(store.get_for_host(key));
  } else if (command == "info-getjobattr") {
    answer.give(key == "universeSize" ? std::to_string(client.job.universe_size)
                                      : client.job.attribute(key));
  } else {
    answer.fail("not supported");
  }
}

std::optional<wire::Question> question_in(const std::vector<Request>& parts) {
  const auto& request = parts.front();
  const auto command = request["cmd"];
  if (command == "name-publish") return wire::Publish{{{request["name"], request["port"]}}};
  if (command == "name-unpublish") return wire::Unpublish{{request["name"]}};
  if (command == "name-lookup") return wire::Lookup{{request["name"]}};
  if (command != "spawn") return std::nullopt;
  wire::Spawn spawn;
  for (const auto& part : parts) {
    add_to_spawn(spawn, part,
                 {"subcmd", "maxprocs", "argv", 0, "infokey", "infoval", "ppkey", "ppval"});
  }
  return spawn;
}

}  // namespace

void serve_pmi2(const Client& client, std::string_view body) {
  const auto parts = parse(body);
  const auto& request = parts.front();
  const auto command = request["cmd"];
  const Answer answer(client, request);
  if (command.empty()) throw runtime_failure("a PMI-2 request has no command");
  if (command == "fullinit") {
    answer.succeed(
        fmt::format("pmi-version=2;pmi-subversion=0;rank={};size={};appnum={};{}debugged=FALSE;"
                    "pmiverbose=FALSE;",
                    client.rank, client.job.size, client.app,
                    client.job.parent.empty() ? "" : "spawner-jobid=" + client.job.parent + ';'));
  } else if (command == "job-getid") {
    answer.succeed(fmt::format("jobid={};", client.job.name));
  } else if (command == "kvs-fence") {
    client.job.store.fence(client.rank, [answer] { answer.succeed(); });
  } else if (command == "finalize") {
    client.job.events.finalized(client.rank);
    answer.succeed();
  } else if (command == "abort") {
    client.job.events.aborted(client.rank, 1, request["msg"]);  // it carries no code
  } else if (command.starts_with("kvs-") || command.starts_with("info-")) {
    serve_keys(client, request, answer);
  } else if (auto question = question_in(parts)) {
    client.job.events.ask(client.rank, std::move(*question),
                          std::bind_front(&Answer::relay, answer));
  } else {
    answer.fail("not supported");
  }
}

}  // namespace bugle::pmi
