#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "runtime/job/ids.hpp"

namespace bugle::transport {

// What a rank knows of its job before it can send, and how it tells the others its address.
struct Directory {
  Rank rank = 0;
  std::uint32_t size = 1;
  std::uint32_t local_rank = 0;
  std::uint32_t local_size = 1;
  std::function<std::string(Rank)> host_of;

  std::function<void(const std::string& key, const std::string& value)> put;
  std::function<void()> fence;
  std::function<std::string(Rank, const std::string& key)> get;  // empty if it was not put

  // For messages.
  std::string describe(Rank peer) const {
    return "rank " + std::to_string(peer) + " on " + host_of(peer);
  }
};

}  // namespace bugle::transport
