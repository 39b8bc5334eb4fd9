#include "launcher/ras/roster.hpp"

#include "launcher/ras/this_host.hpp"
#include "runtime/error.hpp"
#include "runtime/os/host_name.hpp"
#include "runtime/text/words.hpp"

namespace bugle::ras {
namespace {

std::string login_of(const Host& host) { return host.user + '@' + text::lower_case(host.name); }

}  // namespace

Roster::Roster(const std::vector<const Mentions*>& sources, const Terms& terms, Resolve resolve) {
  std::vector<std::string> names;
  std::vector<Resolve> resolves;
  std::unordered_map<std::string, std::size_t> places;
  std::vector<std::pair<const Host*, std::size_t>> mentioned;
  for (const Mentions* mentions : sources) {
    for (const auto& mention : *mentions) {
      const auto [place, fresh] =
          places.try_emplace(text::lower_case(mention.host.name), names.size());
      if (fresh) {
        const bool is_elsewhere = mentions == sources.front() && names.size() >= terms.may_be_here;
        names.push_back(place->first);
        resolves.push_back(is_elsewhere ? Resolve::no : resolve);
      }
      mentioned.emplace_back(&mention.host, place->second);
    }
  }
  auto local = stand_for_this_host(names, resolves);
  if (const auto own = places.find(text::lower_case(terms.this_host)); own != places.end()) {
    local[own->second] = true;
  }
  for (const auto& [host, place] : mentioned) add(*host, local[place]);
}

void Roster::add(const Host& host, bool is_this_host) {
  std::string name = text::lower_case(host.name);
  if (is_this_host && !host.user.empty() && !is_own_user(host.user)) {
    if (!other_logins_.contains(login_of(host))) other_logins_[login_of(host)] = append(host);
  } else if (is_this_host) {
    if (!this_host_) this_host_ = append({os::host_name()});
    index_by_name_.emplace(std::move(name), *this_host_);
  } else if (const auto known = index_by_name_.find(name); known == index_by_name_.end()) {
    index_by_name_.emplace(std::move(name), append(host));
  } else if (std::string& user = hosts_[known->second].user; user.empty()) {
    user = host.user;
  } else if (!host.user.empty() && host.user != user) {
    throw bad_input("the host {} is given with two users, {} and {}; keep one", host.name, user,
                    host.user);
  }
}

HostIndex Roster::append(Host host) {
  hosts_.push_back(std::move(host));
  return static_cast<HostIndex>(hosts_.size() - 1);
}

HostIndex Roster::index_of(const Host& host) const {
  if (!host.user.empty()) {
    const auto login = other_logins_.find(login_of(host));
    if (login != other_logins_.end()) return login->second;
  }
  return index_by_name_.at(text::lower_case(host.name));
}

void Roster::keep_used(Allocation& allocation) const {
  std::vector<std::optional<HostIndex>> kept(hosts_.size());
  const auto renumber = [&](HostIndex& index) {
    if (!kept[index]) {
      kept[index] = static_cast<HostIndex>(allocation.hosts.size());
      allocation.hosts.push_back(hosts_[index]);
    }
    index = *kept[index];
  };
  for (auto& app : allocation.apps) {
    for (auto& share : app.shares) renumber(share.host);
    for (auto& host : app.sequence) renumber(host);
    for (auto& run : app.runs) renumber(run.host);
  }
  const auto spell = [&](const std::string& name, HostIndex index) {
    if (kept[index]) allocation.index_by_name.emplace(name, *kept[index]);
  };
  for (const auto& [name, index] : index_by_name_) spell(name, index);
  if (this_host_) {
    allocation.this_host = kept[*this_host_];
    const std::string own = text::lower_case(hosts_[*this_host_].name);
    for (const auto& name : {own, own.substr(0, own.find('.')), std::string("localhost")}) {
      spell(name, *this_host_);
    }
  }
  for (const auto& [login, index] : other_logins_) spell(login.substr(login.find('@') + 1), index);
}

}  // namespace bugle::ras
