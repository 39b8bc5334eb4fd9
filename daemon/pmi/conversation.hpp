#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "daemon/pmi/key_store.hpp"
#include "daemon/pmi/rank_events.hpp"

namespace bugle::pmi {

constexpr std::size_t max_key_bytes = 64;
constexpr std::size_t max_value_bytes = 1024;
constexpr std::size_t max_request_bytes = 64 << 10;

// What the ranks of one job on one host share.
struct JobContext {
  std::string name;
  std::uint32_t size;
  std::uint32_t universe_size;
  KeyStore& store;
  RankEvents& events;
  // The keys that the launcher defines, such as PMI_process_mapping.
  std::function<std::optional<std::string>(const std::string& key)> attribute;
  std::string parent = {};  // the name of the job that spawned this one
};

struct Client {
  const JobContext& job;
  Rank rank;
  std::uint32_t app;
  std::function<void(std::string)> send;
  wire::Spawn spawn = {};  // PMI-1 sends one in pieces
};

// A request's fields. One that is missing reads as empty.
class Request {
 public:
  void set(std::string name, std::string value) { fields_[std::move(name)] = std::move(value); }
  bool has(const std::string& name) const { return fields_.contains(name); }
  std::string operator[](const std::string& name) const;

  // Whether its key and value are within the limits.
  bool is_storable() const;

 private:
  std::map<std::string, std::string> fields_;
};

// Each answers one whole request, at once or later, and throws an Error if it makes no sense.
void serve_pmi1(Client& client, std::string_view line);
void serve_pmi2(const Client& client, std::string_view body);

// One rank's side of its PMI socket, with no I/O. Both versions open with a PMI-1 line.
class Conversation {
 public:
  explicit Conversation(Client client) : client_(std::move(client)) {}

  // Throws an Error that says how the rank broke the protocol.
  void feed(std::string_view bytes);

 private:
  bool take_request(std::string_view& input);

  Client client_;
  std::string input_;
};

}  // namespace bugle::pmi
