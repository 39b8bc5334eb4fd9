#pragma once

#include <functional>
#include <span>
#include <string_view>
#include <vector>

#include "fabric/fabric.hpp"
#include "fabric/progress.hpp"
#include "fabric/scanner.hpp"

namespace bugle::fabric {

constexpr Port no_route = 255;

// Every switch's linear forwarding table.
class Tables {
 public:
  explicit Tables(const Fabric& fabric)
      : switches_(fabric.size()), ports_(switches_ * fabric.destinations().size(), no_route) {}

  // The port by which each switch sends to one of Fabric::destinations().
  std::span<Port> toward(std::size_t destination) {
    return std::span(ports_).subspan(destination * switches_, switches_);
  }
  std::span<const Port> toward(std::size_t destination) const {
    return std::span(ports_).subspan(destination * switches_, switches_);
  }

  bool operator==(const Tables&) const = default;

 private:
  std::size_t switches_;
  std::vector<Port> ports_;
};

// The format is that of `opensm -R file -U`, and of its opensm-lfts.dump.
Tables parse_tables(const Fabric& fabric, Source source, const Progress& progress = no_progress);

// With GUIDs, OpenSM moves each entry to whatever LID its port has by then.
enum class PortGuids : bool { omit, include };

using Sink = std::function<void(std::string_view)>;

void write_tables(const Fabric& fabric, const Tables& tables, PortGuids guids, const Sink& sink,
                  const Progress& progress = no_progress);

}  // namespace bugle::fabric
