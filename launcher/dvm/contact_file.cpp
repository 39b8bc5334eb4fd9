#include "launcher/dvm/contact_file.hpp"

#include <fcntl.h>
#include <sodium.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <nlohmann/json.hpp>
#include <optional>

namespace bugle::dvm {
namespace {

using Json = nlohmann::json;

constexpr int format_version = 1;

std::optional<Access> parse(std::string_view text) try {
  const auto json = Json::parse(text);
  Access access{{json.at("addresses"), json.at("port")}};
  access.silence_limit = std::chrono::seconds(json.at("silence_timeout").get<std::uint32_t>());
  const std::string key = json.at("key");
  const bool is_whole = json.at("bugle-dvm") == format_version &&
                        key.size() == 2 * access.key.size() &&
                        ::sodium_hex2bin(access.key.data(), access.key.size(), key.data(),
                                         key.size(), nullptr, nullptr, nullptr) == 0;
  return is_whole ? std::optional(access) : std::nullopt;
} catch (const Json::exception&) {
  return std::nullopt;
}

// File systems without locks cannot say.
bool is_held(const os::Descriptor& file) {
  return ::flock(file.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
}

void make_way(const std::filesystem::path& path) {
  const os::Descriptor old(::open(path.c_str(), O_RDWR | O_CLOEXEC | O_NONBLOCK | O_NOFOLLOW));
  if (!old) return;
  if (is_held(old)) {
    throw bad_input("the daemons of {0} are still running; end them with bugle-dvm stop {0}",
                    path.native());
  }
  const auto text = os::read_some(old.get()).value_or("?");
  if (!std::filesystem::is_regular_file(path) || (!text.empty() && !parse(text))) {
    throw bad_input("{} exists, and is not from bugle-dvm; name another file", path.native());
  }
  ::unlink(path.c_str());
}

}  // namespace

Access read_access(const std::string& path) {
  const os::Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file) {
    const bool is_missing = errno == ENOENT;
    throw bad_input("cannot read {}: {}; {}", path, os::explain(errno),
                    is_missing ? "start the daemons with bugle-dvm start"
                               : "only their owner can use standing daemons");
  }
  if (const auto access = parse(os::read_some(file.get()).value_or(""))) return *access;
  throw bad_input("{} is not a file that bugle-dvm start has written", path);
}

ContactFile::ContactFile(const std::filesystem::path& path)
    : path_(std::filesystem::absolute(path)) {
  make_way(path);
  file_ = os::Descriptor(::open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
  if (!file_ || is_held(file_))
    throw bad_input("cannot create {}: {}", path.native(), os::explain(errno));
}

void ContactFile::write(const Access& access) const {
  std::array<char, 2 * sizeof access.key + 1> key{};
  ::sodium_bin2hex(key.data(), key.size(), access.key.data(), access.key.size());
  const Json json{{"bugle-dvm", format_version},
                  {"pid", ::getpid()},
                  {"port", access.contact.port},
                  {"addresses", access.contact.addresses},
                  {"silence_timeout", access.silence_limit.count()},
                  {"key", key.data()}};
  // Other hosts must see it at once, though it stays open.
  if (!os::write_all(file_.get(), json.dump() + '\n') || ::fdatasync(file_.get()) != 0) {
    throw os::system_failure("write " + path_.native());
  }
}

// The user may have put another in its place.
void ContactFile::remove() const {
  struct stat ours {};
  struct stat there {};
  if (::fstat(file_.get(), &ours) == 0 && ::stat(path_.c_str(), &there) == 0 &&
      ours.st_dev == there.st_dev && ours.st_ino == there.st_ino) {
    ::unlink(path_.c_str());
  }
}

}  // namespace bugle::dvm
