#include "ess/pmi/client.hpp"

#include <poll.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>

#include "runtime/os/descriptor.hpp"
#include "runtime/text/words.hpp"

namespace bugle::ess::pmi {
namespace {

constexpr std::size_t length_bytes = 6;  // before each PMI-2 message

Error hung_up() {
  return runtime_failure(
      "the starter closed PMI_FD: the job is ending, or an earlier program of this rank has used "
      "it");
}

void await(int socket, short events) {
  pollfd entry{socket, events, 0};
  ::poll(&entry, 1, -1);
}

}  // namespace

bool has_socket(const Environment& environment) {
  const auto fd = text::parse_count(value_of(environment, "PMI_FD"));
  struct stat status {};
  return fd && ::fstat(static_cast<int>(*fd), &status) == 0 && S_ISSOCK(status.st_mode);
}

Client::Client(int socket, int version, const Environment& environment) : socket_(socket) {
  demand(fmt::format("cmd=init pmi_version={} pmi_subversion={}", version, version == 1 ? 1 : 0));
  version_ = version;
  if (version_ == 1) {
    const auto limit = text::parse_count(demand("cmd=get_maxes")["vallen_max"]).value_or(0);
    if (limit > 1) max_value_bytes_ = std::min<std::size_t>(max_value_bytes_, limit - 1);
    job_ = demand("cmd=get_my_kvsname")["kvsname"];
    return;
  }
  const auto job = value_of(environment, "PMI_JOBID");
  demand(fmt::format("cmd=fullinit;{}pmirank={};threaded=FALSE;",
                     job.empty() ? "" : "pmijobid=" + job + ';',
                     value_of(environment, "PMI_RANK")));
  job_ = demand("cmd=job-getid;")["jobid"];
}

Client::~Client() {
  try {
    ask(version_ == 1 ? "cmd=finalize" : "cmd=finalize;");
  } catch (const std::exception&) {
    // A starter that has gone needs no farewell.
  }
}

void Client::put(std::string_view key, std::string_view value) {
  demand(version_ == 1 ? fmt::format("cmd=put kvsname={} key={} value={}", job_, key, value)
                       : fmt::format("cmd=kvs-put;key={};value={};", key, value));
}

void Client::fence() { demand(version_ == 1 ? "cmd=barrier_in" : "cmd=kvs-fence;"); }

std::optional<std::string> Client::get(std::string_view key) {
  return look_up(version_ == 1 ? fmt::format("cmd=get kvsname={} key={}", job_, key)
                               : fmt::format("cmd=kvs-get;jobid={};srcid=-1;key={};", job_, key));
}

std::optional<std::string> Client::job_attribute(std::string_view key) {
  return version_ == 1 ? get(key) : look_up(fmt::format("cmd=info-getjobattr;key={};", key));
}

void Client::abort(int status) {
  send(version_ == 1 ? fmt::format("cmd=abort exitcode={}", status)
                     : "cmd=abort;isworld=TRUE;msg=aborted;");
}

void Client::send(const std::string& request) const {
  const auto framed = version_ == 1
                          ? request + '\n'
                          : fmt::format("{:<{}}{}", request.size(), length_bytes, request);
  for (std::string_view rest = framed; !rest.empty();) {
    // A library leaves SIGPIPE to its program.
    const auto sent = ::send(socket_, rest.data(), rest.size(), MSG_NOSIGNAL);
    if (sent >= 0) {
      rest.remove_prefix(sent);
    } else if (errno == EAGAIN || errno == EINTR) {
      await(socket_, POLLOUT);
    } else {
      throw hung_up();
    }
  }
}

void Client::read_more() {
  auto bytes = os::read_some(socket_);
  for (; !bytes; bytes = os::read_some(socket_)) await(socket_, POLLIN);
  if (bytes->empty()) throw hung_up();
  input_ += *bytes;
}

std::string Client::receive_bytes(std::size_t count) {
  while (input_.size() < count) read_more();
  auto bytes = input_.substr(0, count);
  input_.erase(0, count);
  return bytes;
}

std::string Client::receive() {
  if (version_ == 1) {
    while (input_.find('\n') == std::string::npos) read_more();
    return receive_bytes(input_.find('\n') + 1);
  }
  const auto length = text::parse_count(text::trim(receive_bytes(length_bytes)));
  if (!length) throw runtime_failure("the server on PMI_FD does not speak PMI-2");
  return receive_bytes(*length);
}

Client::Fields Client::ask(const std::string& request) {
  send(request);
  Fields fields{{"rc", "0"}};
  for (const auto& word : text::split(receive(), version_ == 1 ? " \n" : ";")) {
    const auto equals = word.find('=');
    if (equals != std::string::npos) fields[word.substr(0, equals)] = word.substr(equals + 1);
  }
  return fields;
}

Client::Fields Client::demand(const std::string& request) {
  auto fields = ask(request);
  if (fields["rc"] == "0") return fields;
  throw runtime_failure("the server on PMI_FD refused '{:.60}' with code {} {}{}", request,
                        fields["rc"], fields["msg"], fields["errmsg"]);
}

std::optional<std::string> Client::look_up(const std::string& request) {
  auto fields = ask(request);
  if (fields["rc"] != "0" || !fields.contains("value")) return std::nullopt;
  return fields["value"];
}

}  // namespace bugle::ess::pmi
