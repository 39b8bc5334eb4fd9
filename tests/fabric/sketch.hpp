#pragma once

#include <fmt/core.h>

#include <string>
#include <vector>

#include "fabric/fabric.hpp"

namespace bugle::fabric {

// A fabric put together by hand. Ports are handed out in order, and switch N has LID N + 1.
class Sketch {
 public:
  SwitchId add_switch(std::uint32_t hosts = 0, std::uint8_t lmc = 0) {
    const auto id = static_cast<SwitchId>(switches_.size());
    switches_.push_back({id + 1, fmt::format("s{}", id), {static_cast<Lid>(id + 1)}});
    for (std::uint32_t count = 0; count < hosts; ++count) {
      const auto lid = static_cast<Lid>(1000 + 4 * hosts_.size());
      hosts_.push_back({lid, fmt::format("h{} mlx5_0", hosts_.size()), {lid, lmc}, id, plug(id)});
    }
    return id;
  }

  void connect(SwitchId one, SwitchId other) {
    if (one == other) return switches_[one].loopbacks.push_back(plug(one));
    cables_.push_back({one, plug(one), other, plug(other)});
  }

  std::vector<Cable>& cables() { return cables_; }
  Fabric build() const { return {switches_, hosts_, cables_}; }

 private:
  Port plug(SwitchId id) { return ++switches_[id].port_count; }

  std::vector<Switch> switches_;
  std::vector<Host> hosts_;
  std::vector<Cable> cables_;
};

// One host on each switch.
inline Fabric ring(std::uint32_t size) {
  Sketch sketch;
  for (SwitchId id = 0; id < size; ++id) sketch.add_switch(1);
  for (SwitchId id = 0; id < size; ++id) sketch.connect(id, (id + 1) % size);
  return sketch.build();
}

}  // namespace bugle::fabric
