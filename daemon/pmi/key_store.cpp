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

void KeyStore::put(const std::string& key, const std::string& value) {
  values_[key] = value;
  unshared_.append(key).append(1, '\0').append(value).append(1, '\0');
}

std::optional<std::string> KeyStore::get(const std::string& key) const {
  return find_in(values_, key);
}

void KeyStore::fence(std::function<void()> done) {
  in_fence_.push_back(std::move(done));
  if (in_fence_.size() < local_ranks_) return;
  allgather_(std::exchange(unshared_, {}),
             [this, waiting = std::exchange(in_fence_, {})](const std::string& all) {
               merge(all);
               for (const auto& release : waiting) release();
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

void KeyStore::put_for_host(const std::string& key, const std::string& value) {
  host_values_[key] = value;
  while (auto waiter = host_waiters_.extract(key)) waiter.mapped()(value);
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
