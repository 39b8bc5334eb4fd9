#pragma once

#include <list>
#include <map>

#include "daemon/overlay/router.hpp"
#include "daemon/ranks/input_pipes.hpp"
#include "daemon/ranks/keeper_protocol.hpp"
#include "daemon/ranks/output_pipe.hpp"
#include "runtime/job/share.hpp"

namespace bugle::ranks {

// The standard streams of one job's ranks on this host, to and from the launcher.
class RankStreams {
 public:
  RankStreams(os::Loop& loop, overlay::Router& router, const Share& share);

  // The rank's own ends, but for its PMI socket.
  RankDescriptors open(Rank rank);

  void on_input(const wire::Input& input) { input_.write(input.bytes); }
  void on_output_written(std::uint64_t bytes) { window_.widen(bytes); }
  const OutputWindow& window() const { return window_; }

  void drain(Rank rank);
  void drain_all();

 private:
  os::Descriptor open_input(Rank rank);
  os::Descriptor open_output(Rank rank, wire::Stream stream);

  os::Loop& loop_;
  overlay::Router& router_;
  const Job& job_;
  OutputWindow window_;
  InputPipes input_;
  std::map<Rank, os::Descriptor> relayed_inputs_;  // until their ranks start
  std::map<Rank, std::list<OutputPipe>> outputs_;
};

}  // namespace bugle::ranks
