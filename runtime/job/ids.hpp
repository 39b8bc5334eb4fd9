#pragma once

#include <cstdint>

namespace bugle {

using Rank = std::uint32_t;
using JobId = std::uint32_t;
using HostIndex = std::uint32_t;  // a place in the job's list of hosts
using DaemonId = std::uint32_t;

constexpr DaemonId root_daemon = 0;  // the one inside the launcher

constexpr JobId first_job = 1;
constexpr Rank every_rank = ~Rank{0};

constexpr std::uint32_t max_hosts = 1U << 20;
constexpr std::uint32_t max_ranks = 1U << 24;
constexpr std::uint32_t max_ranks_per_host = 65535;  // PMIx counts them in 16 bits

}  // namespace bugle
