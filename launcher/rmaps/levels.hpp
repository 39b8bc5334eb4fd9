#pragma once

#include <array>
#include <optional>
#include <string_view>

#include "runtime/job/topology.hpp"

namespace bugle::rmaps {

constexpr std::array<std::string_view, level_count> level_names = {
    "package", "numa", "l3cache", "l2cache", "l1cache", "core", "hwthread"};

constexpr std::size_t index_of(Level level) { return static_cast<std::size_t>(level); }
constexpr std::string_view name_of(Level level) { return level_names.at(index_of(level)); }

constexpr std::optional<Level> level_named(std::string_view name) {
  for (std::size_t level = 0; level < level_count; ++level) {
    if (level_names.at(level) == name) return static_cast<Level>(level);
  }
  return std::nullopt;
}

}  // namespace bugle::rmaps
