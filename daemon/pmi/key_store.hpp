#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "runtime/job/ids.hpp"

namespace bugle::pmi {

// Of all that one job's ranks on one host put.
constexpr std::size_t max_store_bytes = 256 << 20;

// One job's keys on one host, shared by PMI-1 and PMI-2. Keys and values hold no NUL.
class KeyStore {
 public:
  using Allgather =
      std::function<void(const std::string& own, std::function<void(const std::string& all)>)>;

  KeyStore(
      std::size_t local_ranks, Allgather allgather, std::function<void()> on_entered = [] {})
      : local_ranks_(local_ranks),
        allgather_(std::move(allgather)),
        on_entered_(std::move(on_entered)) {}

  // Other hosts see it after the next fence. False past max_store_bytes.
  bool put(const std::string& key, const std::string& value);
  void preset(const std::string& key, const std::string& value) { values_[key] = value; }
  std::optional<std::string> get(const std::string& key) const;

  // `done` runs once every rank of the job has entered.
  void fence(Rank rank, std::function<void()> done);
  bool is_in_fence(Rank rank) const { return in_fence_.contains(rank); }

  // Fences no longer wait for this rank of this host.
  void leave(Rank rank);

  // These never leave the host.
  bool put_for_host(const std::string& key, const std::string& value);
  std::optional<std::string> get_for_host(const std::string& key) const;
  void await_for_host(const std::string& key, std::function<void(const std::string&)> done);

 private:
  bool make_room(const std::string& key, const std::string& value);
  void gather_if_all_are_in();
  void merge(std::string_view all);

  std::size_t local_ranks_;
  Allgather allgather_;
  std::function<void()> on_entered_;  // a fence
  std::unordered_map<std::string, std::string> values_;
  std::string unshared_;  // key NUL value NUL ..., so that hosts' contributions simply join
  std::map<Rank, std::function<void()>> in_fence_;
  bool is_gathering_ = false;
  std::size_t bytes_put_ = 0;
  std::map<std::string, std::string> host_values_;
  std::multimap<std::string, std::function<void(const std::string&)>> host_waiters_;
};

}  // namespace bugle::pmi
