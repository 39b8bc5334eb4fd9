#include "daemon/pmi/key_store.hpp"

#include <utility>

namespace bugle::pmi {
namespace {

template <class Map>
std::optional<std::string> find_in(const Map& map, const std::string& key) {
  const auto found = map.find(key);
  return found == map.end() ? std::nullopt : std::optional(found->second);
}

}  // namespace

bool KeyStore::make_room(const std::string& key, const std::string& value) {
  constexpr std::size_t bytes_per_entry = 128;
  bytes_put_ += key.size() + value.size() + bytes_per_entry;
  return bytes_put_ <= max_store_bytes;
}

bool KeyStore::put(const std::string& key, const std::string& value) {
  if (!make_room(key, value)) return false;
  values_[key] = value;
  unshared_.append(key).append(1, '\0').append(value).append(1, '\0');
  return true;
}

std::optional<std::string> KeyStore::get(const std::string& key) const {
  return find_in(values_, key);
}

void KeyStore::fence(Rank rank, std::function<void()> done) {
  in_fence_[rank] = std::move(done);
  if (!is_gathering_) on_entered_();
  gather_if_all_are_in();
}

void KeyStore::leave(Rank rank) {
  --local_ranks_;
  in_fence_.erase(rank);
  gather_if_all_are_in();
}

void KeyStore::gather_if_all_are_in() {
  if (in_fence_.empty() || in_fence_.size() < local_ranks_ || std::exchange(is_gathering_, true))
    return;
  allgather_(std::exchange(unshared_, {}), [this](const std::string& all) {
    is_gathering_ = false;
    merge(all);
    for (const auto& [rank, release] : std::exchange(in_fence_, {})) release();
  });
}

void KeyStore::merge(std::string_view all) {
  const auto next = [&] {
    const auto word = all.substr(0, all.find('\0'));
    all.remove_prefix(std::min(word.size() + 1, all.size()));
    return std::string(word);
  };
  while (!all.empty()) {
    auto& value = values_[next()];
    value = next();
  }
}

bool KeyStore::put_for_host(const std::string& key, const std::string& value) {
  if (!make_room(key, value)) return false;
  host_values_[key] = value;
  while (auto waiter = host_waiters_.extract(key)) waiter.mapped()(value);
  return true;
}

std::optional<std::string> KeyStore::get_for_host(const std::string& key) const {
  return find_in(host_values_, key);
}

void KeyStore::await_for_host(const std::string& key,
                              std::function<void(const std::string&)> done) {
  if (const auto value = get_for_host(key)) return done(*value);
  host_waiters_.emplace(key, std::move(done));
}

}  // namespace bugle::pmi
