#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/job/host.hpp"

namespace bugle::ras {

// One place where a list, a file or a scheduler names a host.
struct Mention {
  Host host;
  std::optional<std::uint32_t> slots;
  std::optional<std::uint32_t> max_slots;
  bool listed = false;  // as in Share
};

using Mentions = std::vector<Mention>;

// Of lists such as "a:2,user@b,node[01-04],[fd00::1]:4".
Mentions parse_host_lists(const std::vector<std::string>& lists);

// Of Open MPI's and Hydra's host files. An Error gives the file and line.
Mentions read_host_files(const std::vector<std::string>& paths);

// Of a scheduler's file with a line for each slot.
Mentions read_slot_file(const std::string& path);

// Of a file in any format, after those given.
using ParseLine = void (*)(std::string_view line, Mentions& mentions);
Mentions read_hosts(const std::string& path, ParseLine parse, Mentions mentions = {});

// From a scheduler's words for one host, both checked.
Mention granted_host(std::string_view name, std::string_view slots);

std::uint32_t slot_count(std::string_view text, std::uint32_t least);

}  // namespace bugle::ras
