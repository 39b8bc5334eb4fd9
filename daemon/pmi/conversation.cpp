#include "daemon/pmi/conversation.hpp"

#include <boost/algorithm/string/trim.hpp>

#include "runtime/error.hpp"
#include "runtime/text/words.hpp"

namespace bugle::pmi {
namespace {

constexpr std::size_t length_field_bytes = 6;

}  // namespace

std::string Request::operator[](const std::string& name) const {
  const auto found = fields_.find(name);
  return found == fields_.end() ? std::string() : found->second;
}

bool Request::is_storable() const {
  const auto key = (*this)["key"];
  const auto value = (*this)["value"];
  return !key.empty() && key.size() <= max_key_bytes && value.size() <= max_value_bytes &&
         (key + value).find('\0') == std::string::npos;
}

void Conversation::feed(std::string_view bytes) {
  input_ += bytes;
  std::string_view rest = input_;
  while (!rest.empty() && take_request(rest)) {
  }
  input_.erase(0, input_.size() - rest.size());
  if (input_.size() > max_request_bytes) {
    throw runtime_failure("a request is over {} bytes", max_request_bytes);
  }
}

// A PMI-2 request starts with its length and a PMI-1 request with a letter, so each is told
// apart by itself: a script may run programs of both kinds on one socket.
bool Conversation::take_request(std::string_view& input) {
  if (input.front() == ' ' || std::isdigit(static_cast<unsigned char>(input.front())) != 0) {
    if (input.size() < length_field_bytes) return false;
    const auto length =
        text::parse_count(boost::trim_copy(std::string(input.substr(0, length_field_bytes))));
    if (!length || *length > max_request_bytes) throw runtime_failure("a request has a bad length");
    if (input.size() < length_field_bytes + *length) return false;
    serve_pmi2(client_, input.substr(length_field_bytes, *length));
    input.remove_prefix(length_field_bytes + *length);
    return true;
  }
  // A PMI-1 spawn alone has several lines.
  const std::string_view ending = input.starts_with("mcmd=") ? "\nendcmd\n" : "\n";
  const auto end = input.find(ending);
  if (end == std::string_view::npos) return false;
  serve_pmi1(client_, input.substr(0, end));
  input.remove_prefix(end + ending.size());
  return true;
}

}  // namespace bugle::pmi
