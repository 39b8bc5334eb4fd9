#include "fabric/tables.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstring>

namespace bugle::fabric {
namespace {

// Unicast lids [0-192] of switch Lid 16 guid 0x0002c90200000100 ('name'):
SwitchId take_switch(const Fabric& fabric, Scanner& line) {
  const auto guid = line.seek("guid") && line.take("0x") ? line.take_hexadecimal() : std::nullopt;
  if (!guid) throw line.fault("this table's heading lacks its \"guid 0x...\"");
  const auto& switches = fabric.switches();
  const auto found = std::ranges::lower_bound(switches, *guid, {}, &Switch::guid);
  if (found == switches.end() || found->guid != *guid) {
    throw line.fault("the topology has no switch {:#018x}; are the tables for another?", *guid);
  }
  return static_cast<SwitchId>(found - switches.begin());
}

// 0x0001 007, after its 0x
void take_entry(const Fabric& fabric, Scanner& line, SwitchId owner, Tables& tables) {
  const auto lid = line.take_hexadecimal();
  const auto port = line.take_number();
  if (!lid || !port) throw line.fault("expected a LID and a port, as in 0x0001 007");
  if (owner == none) throw line.fault("this entry comes before any \"Unicast lids\" heading");
  if (*port > fabric.switches()[owner].port_count) {
    throw line.fault("{} has no port {}, and OpenSM would refuse the file", fabric.describe(owner),
                     *port);
  }
  const auto destination = fabric.find_destination(*lid);
  if (destination != none) tables.toward(destination)[owner] = static_cast<Port>(*port);
}

// One switch's entries. All have the same LIDs in the same places, so only the ports change.
class Page {
 public:
  Page(const Fabric& fabric, PortGuids guids) {
    for (const Destination& destination : fabric.destinations()) {
      fmt::format_to(std::back_inserter(text_), "{:#06x} 000", destination.lid);
      if (guids == PortGuids::include) {
        fmt::format_to(std::back_inserter(text_), " # portguid {:#018x}", destination.guid);
      }
      text_ += '\n';
    }
    line_length_ = text_.size() / fabric.destinations().size();
    for (unsigned port = 0; port <= no_route; ++port) {
      fmt::format_to(digits_[port].data(), " {:03}", port);
    }
  }

  // OpenSM refuses port 255, so an entry with no route is left out.
  void write(std::span<const Port> ports, const Sink& sink) {
    constexpr std::size_t lid_length = 6;
    char* place = text_.data() + lid_length;
    for (const Port port : ports) {
      std::memcpy(place, digits_[port].data(), digits_[port].size());
      place += line_length_;
    }
    for (std::size_t start = 0; start < ports.size();) {
      const void* gap = std::memchr(&ports[start], no_route, ports.size() - start);
      const std::size_t end = gap ? static_cast<const Port*>(gap) - ports.data() : ports.size();
      sink(std::string_view(text_).substr(start * line_length_, (end - start) * line_length_));
      start = end + 1;
    }
  }

 private:
  std::string text_;
  std::size_t line_length_;
  std::array<std::array<char, 4>, no_route + 1> digits_{};
};

// OpenSM reads " guid 0x" wherever it first finds it, and here that is before the name.
std::string heading(const Fabric& fabric, const Switch& owner) {
  return fmt::format("Unicast lids [0-{}] of switch Lid {} guid {:#018x} ({:?}):\n",
                     fabric.destinations().back().lid, owner.lids.base, owner.guid, owner.name);
}

}  // namespace

Tables parse_tables(const Fabric& fabric, Source source, const Progress& progress) {
  Tables tables(fabric);
  SwitchId owner = none;
  std::size_t read = 0;
  std::vector<std::size_t> heading_lines(fabric.size());
  for (Scanner line(source); line.next_line();) {
    if (line.take("0x")) {
      take_entry(fabric, line, owner, tables);
    } else if (line.take("unicast") && line.take("lids")) {
      owner = take_switch(fabric, line);
      if (const auto earlier = std::exchange(heading_lines[owner], line.line_number())) {
        throw line.fault("{} already has a table, on line {}", fabric.describe(owner), earlier);
      }
      progress(++read, fabric.size());
    }
  }
  if (owner == none) {
    throw bad_input(
        "{}: there is no \"Unicast lids\" heading in it; give forwarding tables, such as "
        "opensm-lfts.dump",
        source.name);
  }
  return tables;
}

void write_tables(const Fabric& fabric, const Tables& tables, PortGuids guids, const Sink& sink,
                  const Progress& progress) {
  // Tables are kept by destination and written by switch. A band of switches turns in the cache.
  constexpr std::uint32_t band = 16;
  const std::size_t count = fabric.destinations().size();
  std::vector<Port> rows(band * count);
  Page page(fabric, guids);
  for (SwitchId first = 0; first < fabric.size(); first += band) {
    const auto width = std::min(band, fabric.size() - first);
    for (std::size_t destination = 0; destination < count; ++destination) {
      Port* place = &rows[destination];
      for (const Port port : tables.toward(destination).subspan(first, width)) {
        *place = port;
        place += count;
      }
    }
    for (std::uint32_t row = 0; row < width; ++row) {
      sink(heading(fabric, fabric.switches()[first + row]));
      page.write(std::span(rows).subspan(row * count, count), sink);
    }
    progress(first + width, fabric.size());
  }
}

}  // namespace bugle::fabric
