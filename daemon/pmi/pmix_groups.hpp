#pragma once

#include <pmix_common.h>

#include <optional>
#include <span>
#include <string>
#include <string_view>

// Since OpenPMIx 4.2.4 a client expects a new group's members before its context id, and an older
// server, such as Debian 12's, does not send them. Open MPI 5 could then make no communicator in a
// session, so Bugle adds them to the server's reply on its way out.
namespace bugle::pmi {

constexpr bool server_omits_members = PMIX_NUMERIC_VERSION < 0x00040204;

// From the first bytes that a client sends.
bool expects_members(std::string_view handshake);

// Before the server is told that the group is complete.
void note_group(std::size_t context_id, std::span<const pmix_proc_t> members);

// A whole message in place of this one, if it is the reply about a group that was noted.
std::optional<std::string> with_members(std::string_view header, std::string_view body);

}  // namespace bugle::pmi
