#include "launcher/head/names.hpp"

#include <algorithm>

namespace bugle::head {
namespace {

using enum wire::Verdict;

std::size_t bytes_of(const wire::Name& name) {
  constexpr std::size_t bytes_per_entry = 256;
  return name.key.size() + name.value.size() + bytes_per_entry;
}

}  // namespace

void Names::on(const RankOfJob& asker, wire::Publish question, const Reply& reply) {
  auto bytes = bytes_;
  for (const auto& name : question.names) {
    if (!question.for_one_reader && entries_.contains(name.key)) return reply({0, taken});
    bytes += bytes_of(name);
  }
  if (bytes > max_name_bytes) return reply({0, failed});
  bytes_ = bytes;
  for (auto& name : question.names) {
    name.publisher = asker;
    entries_.emplace(name.key, Entry{name, question.for_one_reader});
  }
  reply({});
  waiters_.remove_if([this](const Waiter& waiter) {
    const bool is_served = has_all(waiter.keys);
    if (is_served) waiter.reply(read(waiter.keys));
    return is_served;
  });
}

void Names::on(const RankOfJob& asker, wire::Lookup question, Reply reply) {
  if (!question.wait_seconds || has_all(question.keys)) return reply(read(question.keys));
  const auto waiter = waiters_.insert(
      waiters_.end(), {asker.job, std::move(question.keys), std::move(reply), os::Timer(loop_)});
  if (*question.wait_seconds == 0) return;
  waiter->deadline.start_on_own_time(std::chrono::seconds(*question.wait_seconds), [this, waiter] {
    waiter->reply({0, timed_out});
    waiters_.erase(waiter);
  });
}

void Names::on(const RankOfJob& asker, const wire::Unpublish& question, const Reply& reply) {
  const auto& keys = question.keys;
  const auto removed = remove([&](const wire::Name& name) {
    if (name.publisher.job != asker.job) return false;
    return keys.empty() ? name.publisher.rank == asker.rank
                        : std::ranges::count(keys, name.key) > 0;
  });
  reply({0, removed > 0 || keys.empty() ? done : not_found});
}

void Names::forget(const std::string& job) {
  remove([&](const wire::Name& name) { return name.publisher.job == job; });
  waiters_.remove_if([&](const Waiter& waiter) { return waiter.job == job; });
}

bool Names::has_all(const std::vector<std::string>& keys) const {
  return std::ranges::all_of(keys, [this](const auto& key) { return entries_.contains(key); });
}

wire::Answer Names::read(const std::vector<std::string>& keys) {
  wire::Answer answer;
  for (const auto& key : keys) {
    const auto [oldest, end] = entries_.equal_range(key);
    if (oldest == end) continue;
    answer.names.push_back(oldest->second.name);
    if (!oldest->second.for_one_reader) continue;
    bytes_ -= bytes_of(oldest->second.name);
    entries_.erase(oldest);
  }
  if (answer.names.empty()) answer.verdict = not_found;
  return answer;
}

std::size_t Names::remove(const std::function<bool(const wire::Name&)>& is_removed) {
  return std::erase_if(entries_, [&](const auto& entry) {
    const bool goes = is_removed(entry.second.name);
    if (goes) bytes_ -= bytes_of(entry.second.name);
    return goes;
  });
}

}  // namespace bugle::head
