#include "launcher/ras/this_host.hpp"

#include <arpa/inet.h>
#include <netdb.h>
#include <pwd.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <climits>
#include <csignal>
#include <future>
#include <memory>
#include <optional>

#include "runtime/os/host_name.hpp"
#include "runtime/os/network.hpp"
#include "runtime/text/words.hpp"

namespace bugle::ras {
namespace {

constexpr std::chrono::seconds resolver_patience{1};

// Without an IPv6 zone.
using Address = std::string;
using Addresses = std::vector<Address>;

void append_address(const sockaddr* socket, Addresses& addresses) {
  if (auto end = os::end_of(socket)) addresses.push_back(std::move(end->address));
}

std::optional<Address> literal_address(const std::string& name) {
  in_addr binary{};
  if (name.find(':') != std::string::npos) return name.substr(0, name.find('%'));
  if (inet_pton(AF_INET, name.c_str(), &binary) == 1) return name;
  return std::nullopt;
}

bool is_loopback(const Address& address) {
  return address.starts_with("127.") || address.starts_with("::ffff:127.") || address == "::1";
}

Addresses interface_addresses() {
  Addresses addresses;
  for (auto& interface : os::interfaces()) addresses.push_back(std::move(interface.address));
  return addresses;
}

// Lookups that the C library's threads run side by side. One that has begun cannot be cancelled.
class Lookups {
 public:
  explicit Lookups(std::vector<std::string> names) : names_(std::move(names)) {
    for (const auto& name : names_) requests_.push_back({name.c_str(), nullptr, &hints_});
  }
  Lookups(const Lookups&) = delete;
  Lookups& operator=(const Lookups&) = delete;
  ~Lookups() {
    for (const auto& request : requests_) freeaddrinfo(request.ar_result);
  }

  // Whether all of them ended in time. If not, the library may still write to this object.
  bool run() {
    std::vector<gaicb*> list;
    for (auto& request : requests_) list.push_back(&request);
    const auto ended = ended_.get_future();
    sigevent event{};
    event.sigev_notify = SIGEV_THREAD;
    event.sigev_value.sival_ptr = &ended_;
    event.sigev_notify_function = [](sigval value) {
      auto promise = std::move(*static_cast<std::promise<void>*>(value.sival_ptr));
      promise.set_value();
    };
    getaddrinfo_a(GAI_NOWAIT, list.data(), static_cast<int>(list.size()), &event);
    if (ended.wait_for(resolver_patience) == std::future_status::ready) return true;
    std::ranges::for_each(list, gai_cancel);
    return false;
  }

  Addresses answer(std::size_t index) {
    Addresses addresses;
    if (gai_error(&requests_[index]) != 0) return addresses;
    for (const auto* entry = requests_[index].ar_result; entry != nullptr; entry = entry->ai_next) {
      append_address(entry->ai_addr, addresses);
    }
    return addresses;
  }

 private:
  std::vector<std::string> names_;
  addrinfo hints_{.ai_family = AF_UNSPEC, .ai_socktype = SOCK_STREAM};
  std::vector<gaicb> requests_;
  std::promise<void> ended_;
};

// A name with no answer by the deadline has no addresses; it may be an alias that only ssh knows.
std::vector<Addresses> look_up(const std::vector<std::string>& names) {
  if (names.empty()) return {};
  auto lookups = std::make_unique<Lookups>(names);
  const bool ended = lookups->run();
  std::vector<Addresses> answers;
  for (std::size_t index = 0; index < names.size(); ++index) {
    answers.push_back(lookups->answer(index));
  }
  if (!ended) {
    static auto* const abandoned = new std::vector<std::unique_ptr<Lookups>>;
    abandoned->push_back(std::move(lookups));
  }
  return answers;
}

bool is_plainly_this_host(const std::string& name, std::string_view own_name) {
  if (const auto address = literal_address(name)) return is_loopback(*address);
  return name == own_name || name == own_name.substr(0, own_name.find('.')) ||
         name == "localhost" || name == "localhost.localdomain";
}

void mark_by_address(const std::vector<std::string>& names,
                     const std::vector<std::size_t>& in_doubt, std::vector<bool>& local) {
  const Addresses own = interface_addresses();
  const auto is_own = [&own](const Address& address) {
    return is_loopback(address) || std::ranges::find(own, address) != own.end();
  };
  std::vector<std::string> asked;
  std::vector<std::size_t> places;
  for (const std::size_t index : in_doubt) {
    if (const auto address = literal_address(names[index])) {
      local[index] = is_own(*address);
    } else {
      asked.push_back(names[index]);
      places.push_back(index);
    }
  }
  const auto answers = look_up(asked);
  for (std::size_t index = 0; index < answers.size(); ++index) {
    local[places[index]] = std::ranges::any_of(answers[index], is_own);
  }
}

}  // namespace

bool is_own_user(std::string_view user) {
  const passwd* account = getpwuid(geteuid());
  return account != nullptr && user == account->pw_name;
}

std::vector<bool> stand_for_this_host(const std::vector<std::string>& names,
                                      const std::vector<Resolve>& resolves) {
  const std::string own_name = text::lower_case(os::host_name());
  std::vector<bool> local(names.size());
  std::vector<std::size_t> in_doubt;
  for (std::size_t index = 0; index < names.size(); ++index) {
    local[index] = is_plainly_this_host(names[index], own_name);
    if (!local[index] && resolves[index] == Resolve::yes) in_doubt.push_back(index);
  }
  if (!in_doubt.empty()) mark_by_address(names, in_doubt, local);
  return local;
}

}  // namespace bugle::ras
