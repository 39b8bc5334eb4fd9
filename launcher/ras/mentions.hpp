#pragma once

#include <cstdint>
#include <optional>
#include <string>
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

}  // namespace bugle::ras
