#include "daemon/pmi/pmix_groups.hpp"

#include <array>
#include <boost/endian/conversion.hpp>
#include <deque>
#include <mutex>

#include "daemon/pmi/pmix_info.hpp"
#include "runtime/text/words.hpp"

namespace bugle::pmi {
namespace {

constexpr std::size_t max_groups_under_way = 4096;
constexpr std::size_t max_reply_bytes = 32;  // a status and a context id
constexpr std::size_t header_bytes = 16;
constexpr std::size_t offset_of_size = 8;

struct Group {
  std::string context_id;  // as packed; it is random, and so marks the reply
  std::string members;
};

std::mutex mutex;
std::deque<Group> groups;

}  // namespace

// Its version is the string that follows its namespace and its rank.
bool expects_members(std::string_view handshake) {
  const auto end_of_name = handshake.find('\0', handshake.find("bugle-"));
  if (end_of_name == std::string_view::npos) return true;
  handshake.remove_prefix(std::min(end_of_name + 1 + sizeof(pmix_rank_t), handshake.size()));
  const auto parts = text::split(handshake.substr(0, handshake.find('\0')), ".ar");
  std::array<std::uint32_t, 3> version{};
  for (std::size_t at = 0; at < std::min(parts.size(), version.size()); ++at) {
    version.at(at) = text::parse_count(parts[at]).value_or(0);
  }
  return version >= std::array<std::uint32_t, 3>{4, 2, 4};
}

// The client sends the list back when it dissolves the group, and the old server gets past it only
// if it has one entry. A longer one is therefore given as unknown, which Open MPI never reads.
void note_group(std::size_t context_id, std::span<const pmix_proc_t> members) {
  auto only = members.front();
  if (members.size() > 1) only.rank = PMIX_RANK_UNDEF;
  const std::size_t count = 1;
  Group group{pack(&context_id, PMIX_SIZE), pack(&count, PMIX_SIZE) + pack(&only, PMIX_PROC)};
  const std::lock_guard lock(mutex);
  groups.push_front(std::move(group));
  if (groups.size() > max_groups_under_way) groups.pop_back();
}

std::optional<std::string> with_members(std::string_view header, std::string_view body) {
  if (header.size() != header_bytes || body.size() > max_reply_bytes) return std::nullopt;
  const std::lock_guard lock(mutex);
  for (const auto& [context_id, members] : groups) {
    if (!body.ends_with(context_id)) continue;
    auto message = std::string(header).append(body);
    message.insert(message.size() - context_id.size(), members);
    boost::endian::store_big_u32(reinterpret_cast<unsigned char*>(&message[offset_of_size]),
                                 body.size() + members.size());
    return message;
  }
  return std::nullopt;
}

}  // namespace bugle::pmi
