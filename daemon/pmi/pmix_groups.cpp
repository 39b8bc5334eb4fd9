#include "daemon/pmi/pmix_groups.hpp"

#include <pmix.h>

#include <boost/endian/conversion.hpp>
#include <deque>
#include <mutex>

#include "daemon/pmi/pmix_info.hpp"
#include "daemon/pmi/pmix_version.hpp"

namespace bugle::pmi {
namespace {

constexpr std::size_t max_groups_under_way = 4096;
constexpr std::size_t max_bare_reply_bytes = 32;  // a status and a context id
constexpr std::size_t header_bytes = 16;
constexpr std::size_t offset_of_size = 8;

// As packed.
struct Group {
  std::string ending;  // it holds the context id, which is random, and so marks the server's reply
  std::string with_members;  // in its place, for each kind of client
  std::string with_flag;
};

std::mutex mutex;
std::deque<Group> groups;

GroupReply reply_of(Version version) {
  if (version < Version{4, 2, 4}) return GroupReply::nothing;
  return version < Version{6, 0, 0} ? GroupReply::members : GroupReply::members_and_flag;
}

GroupReply reply_of_server() { return reply_of(server_version()); }

// The client sends the list back when it dissolves the group, and the old server gets past it only
// if it has one entry. A longer one is therefore given as unknown, which Open MPI never reads.
std::string pack_members(std::span<const pmix_proc_t> members) {
  auto only = members.front();
  if (members.size() > 1) only.rank = PMIX_RANK_UNDEF;
  const std::size_t count = 1;
  return pack(&count, PMIX_SIZE) + pack(&only, PMIX_PROC);
}

Group pack_group(std::size_t context_id, std::span<const pmix_proc_t> members) {
  const bool has_id = true;
  const std::size_t further_facts = 0;
  const auto id = pack(&context_id, PMIX_SIZE);
  const auto flagged = pack(&has_id, PMIX_BOOL) + id + pack(&further_facts, PMIX_SIZE);
  const auto missing = reply_of_server() == GroupReply::nothing ? pack_members(members) : "";
  return {reply_of_server() == GroupReply::members_and_flag ? flagged : id, missing + id,
          missing + flagged};
}

}  // namespace

GroupReply reply_expected(std::string_view handshake) {
  const auto client = parse_handshake(handshake);
  return client.job.empty() ? GroupReply::members : reply_of(parse_version(client.version));
}

void note_group(std::size_t context_id, std::span<const pmix_proc_t> members) {
  auto group = pack_group(context_id, members);
  const std::lock_guard lock(mutex);
  groups.push_front(std::move(group));
  if (groups.size() > max_groups_under_way) groups.pop_back();
}

std::optional<std::string> mended_reply(std::string_view header, std::string_view body,
                                        GroupReply expected) {
  if (expected == GroupReply::nothing || expected == reply_of_server()) return std::nullopt;
  const bool is_too_long =
      reply_of_server() == GroupReply::nothing && body.size() > max_bare_reply_bytes;
  if (header.size() != header_bytes || is_too_long) return std::nullopt;
  const std::lock_guard lock(mutex);
  for (const auto& [ending, with_members, with_flag] : groups) {
    if (!body.ends_with(ending)) continue;
    body.remove_suffix(ending.size());
    auto message = std::string(header).append(body);
    message += expected == GroupReply::members ? with_members : with_flag;
    boost::endian::store_big_u32(reinterpret_cast<unsigned char*>(&message[offset_of_size]),
                                 message.size() - header_bytes);
    return message;
  }
  return std::nullopt;
}

}  // namespace bugle::pmi
