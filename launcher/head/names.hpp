#pragma once

#include <functional>
#include <list>
#include <map>
#include <string>

#include "runtime/os/loop.hpp"
#include "runtime/wire/questions.hpp"

namespace bugle::head {

constexpr std::size_t max_name_bytes = 256 << 20;  // of all names together

// The names that ranks publish for each other. A name lasts as long as its publisher's job.
class Names {
 public:
  using Reply = std::function<void(wire::Answer)>;

  explicit Names(os::Loop& loop) : loop_(loop) {}

  void on(const RankOfJob& asker, wire::Publish question, const Reply& reply);
  void on(const RankOfJob& asker, wire::Lookup question, Reply reply);
  void on(const RankOfJob& asker, const wire::Unpublish& question, const Reply& reply);

  void forget(const std::string& job);

 private:
  struct Entry {
    wire::Name name;
    bool for_one_reader;
  };

  struct Waiter {
    std::string job;
    std::vector<std::string> keys;
    Reply reply;
    os::Timer deadline;
  };

  bool has_all(const std::vector<std::string>& keys) const;
  wire::Answer read(const std::vector<std::string>& keys);
  std::size_t remove(const std::function<bool(const wire::Name&)>& is_removed);

  os::Loop& loop_;
  std::multimap<std::string, Entry> entries_;  // those for one reader queue up under their key
  std::size_t bytes_ = 0;
  std::list<Waiter> waiters_;
};

}  // namespace bugle::head
