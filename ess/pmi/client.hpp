#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "runtime/job/environment.hpp"

namespace bugle::ess::pmi {

// Whether PMI_FD is an open socket. Programs between a starter and a rank may have closed it.
bool has_socket(const Environment& environment);

// A rank's side of PMI-1 or PMI-2. Keys and values hold no white space, '=' or ';'.
class Client {
 public:
  Client(int socket, int version, const Environment& environment);
  Client(const Client&) = delete;
  ~Client();

  const std::string& job() const { return job_; }
  std::size_t max_value_bytes() const { return max_value_bytes_; }

  void put(std::string_view key, std::string_view value);
  void fence();
  std::optional<std::string> get(std::string_view key);
  std::optional<std::string> job_attribute(std::string_view key);
  void abort(int status);

 private:
  using Fields = std::map<std::string, std::string>;

  void send(const std::string& request) const;
  std::string receive();
  std::string receive_bytes(std::size_t count);
  void read_more();
  Fields ask(const std::string& request);
  Fields demand(const std::string& request);
  std::optional<std::string> look_up(const std::string& request);

  int socket_;
  int version_ = 1;  // both open with a PMI-1 line
  std::string input_;
  std::string job_;
  std::size_t max_value_bytes_ = 900;  // servers read a whole request into 1024 bytes
};

}  // namespace bugle::ess::pmi
