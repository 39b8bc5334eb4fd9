#pragma once

#include <algorithm>
#include <vector>

#include "fabric/fabric.hpp"

namespace bugle::fabric {

// The routes on each channel so far, and from them the cost of one more.
class Loads {
 public:
  explicit Loads(const Fabric& fabric)
      : routes_(fabric.channels().size()), weights_(routes_.size()) {}

  // The eighth power, so that the busiest channel of a path decides.
  static double weigh(double routes) {
    const double fourth = (routes * routes) * (routes * routes);
    return fourth * fourth;
  }

  double weight(ChannelId channel) const { return weights_[channel]; }

  // What the weight would be with so many more routes.
  double weight_with(ChannelId channel, double more) const {
    return std::max(weights_[channel], weigh(routes_[channel] + more));
  }

  // The most routes that a channel has had since the last look_for_peak().
  double peak() const { return peak_; }
  void look_for_peak() { peak_ = routes_.empty() ? 0 : std::ranges::max(routes_); }

  // Also ends a channel's shunning.
  void add(ChannelId channel, double more) {
    const double routes = routes_[channel] += more;
    weights_[channel] = weigh(routes);
    peak_ = std::max(peak_, routes);
  }

  // It is taken only where no other path is as short.
  void shun(ChannelId channel) { weights_[channel] = 1e200; }

 private:
  std::vector<double> routes_;
  std::vector<double> weights_;
  double peak_ = 0;
};

}  // namespace bugle::fabric
