// PMI-1, as in Flux RFC 13: lines of name=value words.

#include <cstdlib>

#include "daemon/pmi/conversation.hpp"
#include "daemon/pmi/spawn_request.hpp"
#include "runtime/error.hpp"

namespace bugle::pmi {
namespace {

// A value or a message comes last, and may hold spaces.
Request parse(std::string_view line) {
  const std::string_view separators = line.starts_with("mcmd=") ? "\n" : " \t";
  Request request;
  while (true) {
    line.remove_prefix(std::min(line.find_first_not_of(separators), line.size()));
    const auto equals = line.find('=');
    if (equals == std::string_view::npos) return request;
    const std::string name(line.substr(0, equals));
    line.remove_prefix(equals + 1);
    const bool is_last = name == "value" || name == "message";
    const auto value = is_last ? line : line.substr(0, line.find_first_of(separators));
    request.set(name, std::string(value));
    line.remove_prefix(value.size());
  }
}

template <class... Args>
void reply(const Client& client, fmt::format_string<Args...> format, Args&&... args) {
  client.send("cmd=" + fmt::format(format, std::forward<Args>(args)...) + '\n');
}

void init(const Client& client, const Request& request) {
  const auto version = request["pmi_version"];
  if (version != "1" && version != "2") {
    return reply(client, "response_to_init rc=-1 pmi_version=1 pmi_subversion=1");
  }
  client.job.events.joined(client.rank);
  reply(client, "response_to_init rc=0 pmi_version={} pmi_subversion={}", version,
        version == "1" ? 1 : 0);
}

void put(const Client& client, const Request& request) {
  if (!request.is_storable()) return reply(client, "put_result rc=-1 msg=bad_key_or_value");
  const bool fits = client.job.store.put(request["key"], request["value"]);
  reply(client, "put_result {}", fits ? "rc=0" : "rc=-1 msg=the_store_is_full");
}

void get(const Client& client, const Request& request) {
  auto value = client.job.store.get(request["key"]);
  if (!value) value = client.job.attribute(request["key"]);
  // PMI-2 can store what a line cannot carry.
  if (!value || value->find('\n') != std::string::npos) {
    return reply(client, "get_result rc=-1 msg=key_not_found");
  }
  reply(client, "get_result rc=0 value={}", *value);
}

void abort_job(const Client& client, const Request& request) {
  const auto code = request["exitcode"];
  client.job.events.aborted(client.rank, code.empty() ? 1 : std::atoi(code.c_str()), "");
}

void finalize(const Client& client, const Request& /*request*/) {
  client.job.events.finalized(client.rank);
  reply(client, "finalize_ack rc=0");
}

void ask(const Client& client, std::string_view result, wire::Question question) {
  client.job.events.ask(client.rank, std::move(question), [&client, result](const auto& answer) {
    const auto port = answer.names.empty() ? "" : " port=" + answer.names.front().value;
    const bool fits_a_line = port.find_first_of(" \n", 1) == std::string::npos;
    if (answer.verdict == wire::Verdict::done && fits_a_line)
      return reply(client, "{} rc=0{}", result, port);
    reply(client, "{} rc=1 msg={}", result,
          answer.verdict == wire::Verdict::not_found ? "service_not_found" : "failed");
  });
}

// One request for each program, and one answer for them all.
void spawn(Client& client, const Request& request) {
  add_to_spawn(
      client.spawn, request,
      {"execname", "nprocs", "arg", 1, "info_key_", "info_val_", "preput_key_", "preput_val_"});
  if (request["spawnssofar"] != request["totspawns"]) return;
  ask(client, "spawn_result", std::exchange(client.spawn, {}));
}

using Handler = void (*)(const Client&, const Request&);

constexpr std::pair<std::string_view, Handler> handlers[] = {
    {"init", init},
    {"put", put},
    {"get", get},
    {"abort", abort_job},
    {"finalize", finalize},
    {"barrier_in",
     [](const Client& client, const Request&) {
       client.job.store.fence(client.rank, [&client] { reply(client, "barrier_out rc=0"); });
     }},
    {"get_maxes",
     [](const Client& client, const Request&) {
       reply(client, "maxes rc=0 kvsname_max=256 keylen_max={} vallen_max={}", max_key_bytes,
             max_value_bytes);
     }},
    {"get_appnum", [](const Client& client,
                      const Request&) { reply(client, "appnum rc=0 appnum={}", client.app); }},
    {"get_universe_size",
     [](const Client& client, const Request&) {
       reply(client, "universe_size rc=0 size={}", client.job.universe_size);
     }},
    {"get_my_kvsname",
     [](const Client& client, const Request&) {
       reply(client, "my_kvsname rc=0 kvsname={}", client.job.name);
     }},
    {"publish_name",
     [](const Client& client, const Request& request) {
       ask(client, "publish_result", wire::Publish{{{request["service"], request["port"]}}});
     }},
    {"unpublish_name",
     [](const Client& client, const Request& request) {
       ask(client, "unpublish_result", wire::Unpublish{{request["service"]}});
     }},
    {"lookup_name",
     [](const Client& client, const Request& request) {
       ask(client, "lookup_result", wire::Lookup{{request["service"]}});
     }},
};

}  // namespace

void serve_pmi1(Client& client, std::string_view line) {
  const auto request = parse(line);
  if (request["mcmd"] == "spawn") return spawn(client, request);
  const auto command = request["cmd"];
  for (const auto& [name, handler] : handlers) {
    if (name == command) return handler(client, request);
  }
  throw runtime_failure("unknown PMI-1 request '{:.60}'", line.substr(0, line.find('\n')));
}

}  // namespace bugle::pmi
