#pragma once

#include <string_view>

namespace bugle {

// Of a struct that is sent just as it lies in memory.
template <class Plain>
std::string_view bytes_of(const Plain& value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

}  // namespace bugle
