#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

namespace bugle::pmi {

// One job's keys on one host, shared by PMI-1 and PMI-2. Keys and values hold no NUL.
class KeyStore {
 public:
  using Allgather =
      std::function<void(const std::string& own, std::function<void(const std::string& all)>)>;

  KeyStore(std::size_t local_ranks, Allgather allgather)
      : local_ranks_(local_ranks), allgather_(std::move(allgather)) {}

  // Other hosts see it after the next fence.
  void put(const std::string& key, const std::string& value);
  std::optional<std::string> get(const std::string& key) const;

  // `done` runs once every rank of the job has entered.
  void fence(std::function<void()> done);

  // These never leave the host.
  void put_for_host(const std::string& key, const std::string& value);
  std::optional<std::string> get_for_host(const std::string& key) const;
  void await_for_host(const std::string& key, std::function<void(const std::string&)> done);

 private:
  void merge(std::string_view all);

  std::size_t local_ranks_;
  Allgather allgather_;
  std::unordered_map<std::string, std::string> values_;
  std::string unshared_;  // key NUL value NUL ..., so that hosts' contributions simply join
  std::vector<std::function<void()>> in_fence_;
  std::map<std::string, std::string> host_values_;
  std::multimap<std::string, std::function<void(const std::string&)>> host_waiters_;
};

}  // namespace bugle::pmi
