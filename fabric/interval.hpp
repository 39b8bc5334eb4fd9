#pragma once

#include <cstddef>
#include <cstdint>
#include <iterator>

namespace bugle::fabric {

// The numbers from `first` to before `last`. Clang 14 cannot read libstdc++'s views::iota.
struct Interval {
  struct Iterator {
    using iterator_category = std::forward_iterator_tag;
    using value_type = std::uint32_t;
    using difference_type = std::ptrdiff_t;
    using reference = std::uint32_t;
    using pointer = void;

    std::uint32_t operator*() const { return number; }
    Iterator& operator++() {
      ++number;
      return *this;
    }
    Iterator operator++(int) { return {number++}; }
    bool operator==(const Iterator&) const = default;

    std::uint32_t number = 0;
  };

  Iterator begin() const { return {first}; }
  Iterator end() const { return {last}; }

  std::uint32_t first;
  std::uint32_t last;
};

}  // namespace bugle::fabric
