#pragma once

#include <pmix_common.h>

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

// OpenPMIx has twice changed its reply about a new group, and a server does not adapt it to the
// client. Open MPI 5 could then make no communicator in a session, or would give all of them the
// same context id. So Bugle mends the server's reply on its way out.
namespace bugle::pmi {

// What comes before the context id.
enum class GroupReply : std::uint8_t {
  nothing,
  members,          // since 4.2.4
  members_and_flag  // since 6.0
};

// From the first bytes that a client sends.
GroupReply reply_expected(std::string_view handshake);

// Before the server is told that the group is complete.
void note_group(std::size_t context_id, std::span<const pmix_proc_t> members);

// A whole message in place of this one, if it is the reply about a group that was noted, and the
// client would misread it.
std::optional<std::string> mended_reply(std::string_view header, std::string_view body,
                                        GroupReply expected);

}  // namespace bugle::pmi
